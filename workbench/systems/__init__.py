"""Reads the configurations of Moses, cdec, Joshua and Travatar, which are only ever parsed."""

from workbench.systems.records import System, Unsupported, UnsupportedError
from workbench.systems.toolkits import TOOLKITS, find_configuration, read_system

__all__ = [
    "TOOLKITS",
    "System",
    "Unsupported",
    "UnsupportedError",
    "find_configuration",
    "read_system",
]
