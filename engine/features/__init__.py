"""Feature functions: the interface for users' own, and the built-in ones."""

from engine.features.interface import (
    BottomUpFeature,
    Feature,
    LeftToRightFeature,
    RuleContext,
    RuleFeature,
)
from engine.features.language_model import LanguageModelFeature
from engine.features.penalties import ArityPenalty, RulePenalty, SourceWordPenalty, WordPenalty
from engine.features.renaming import RenamedFeature
from engine.features.reordering import LexicalReordering
from engine.features.reordering_table import read_reordering_table
from engine.features.values import FeatureError
from engine.features.word_list import WordListFeature

__all__ = [
    "ArityPenalty",
    "BottomUpFeature",
    "Feature",
    "FeatureError",
    "LanguageModelFeature",
    "LeftToRightFeature",
    "LexicalReordering",
    "RenamedFeature",
    "RuleContext",
    "RuleFeature",
    "RulePenalty",
    "SourceWordPenalty",
    "WordListFeature",
    "WordPenalty",
    "read_reordering_table",
]
