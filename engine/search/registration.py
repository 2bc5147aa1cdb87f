"""Adds users' own decoders to the registry."""

import re

from engine.core.errors import EspalierError
from engine.search.decoders import DECODERS, Decoder

_BUILT_IN_NAMES = frozenset(DECODERS)


def register_decoder(decoder: Decoder) -> None:
    """Make `decoder` available under its name in this process and in those that fork from it.

    It replaces one that was registered under that name, so a notebook's cell can run again.
    """
    if decoder.name in _BUILT_IN_NAMES:
        raise EspalierError(f"{decoder.name!r} is a built-in decoder; choose another name")
    if not re.fullmatch(r"[^\s,]+", decoder.name):  # These separate the names in --decoders.
        raise EspalierError(f"a decoder's name must have no space or comma, got {decoder.name!r}")
    DECODERS[decoder.name] = decoder
