"""N-gram language models: estimating them, and scoring with them through KenLM."""

from engine.lm.arpa import write_arpa
from engine.lm.kneser_ney import estimate
from engine.lm.model import LanguageModel, read_language_model

__all__ = ["LanguageModel", "estimate", "read_language_model", "write_arpa"]
