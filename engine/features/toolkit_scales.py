"""The values of other toolkits' built-in features, for reading and for writing their systems."""

import math

MOSES_LM_SCALE = math.log(10)
"""Moses' value for a log10 probability of 1."""
CDEC_WORD_VALUE = -1 / math.log(10)
"""The word penalty of one word, in cdec and in Joshua."""
UNKNOWN_WORD_VALUE = -100.0
"""The value of one copied word, in Moses and in Joshua."""
