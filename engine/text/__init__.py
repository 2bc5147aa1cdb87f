"""Converting between text as people write it and the tokens of a model."""

from engine.text.detection import TextOptions, detect_processing
from engine.text.processing import CASINGS, NO_PROCESSING, TextProcessing
from engine.text.tokenizers import TOKENIZERS

__all__ = [
    "CASINGS",
    "NO_PROCESSING",
    "TOKENIZERS",
    "TextOptions",
    "TextProcessing",
    "detect_processing",
]
