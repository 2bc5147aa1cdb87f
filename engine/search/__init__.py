"""Decoders, and the `Translator` that runs them."""

from engine.forest.derivation import Application, Derivation
from engine.parse.failure import NoParse
from engine.parse.settings import Parsing
from engine.search.biparse import Biparse
from engine.search.bottom_up_chart import BottomUpChart
from engine.search.decoders import DECODERS, Decoder
from engine.search.registration import register_decoder
from engine.search.translator import Translator

__all__ = [
    "DECODERS",
    "Application",
    "Biparse",
    "BottomUpChart",
    "Decoder",
    "Derivation",
    "NoParse",
    "Parsing",
    "Translator",
    "register_decoder",
]
