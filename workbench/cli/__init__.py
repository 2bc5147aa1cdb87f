"""The command-line interface."""

import io
import os
import sys

from engine.core.errors import EspalierError
from engine.core.operating_system import exit_on_termination


def main() -> None:
    # Nothing here multiplies matrices, and idle BLAS threads spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from workbench.cli.app import run_command_line

    exit_on_termination()
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would use its legacy code page.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        run_command_line(sys.argv[1:])
    except EspalierError as error:
        sys.exit(f"espalier: {error}")
    except MemoryError:
        sys.exit("espalier: out of memory; lower the limits or the beam")
