"""Array types for annotations. In a kernel, views.pxd turns each into a typed memoryview."""

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.int32]
type Longs = NDArray[np.longlong]
type Floats = NDArray[np.float64]
type ReadInts = NDArray[np.int32]
type ReadFloats = NDArray[np.float64]
ReadBytes = bytes
