"""Rule extraction: from an aligned corpus to a scored grammar."""

from engine.extract.methods import extract_rules, extract_with_reordering
from engine.extract.one_pair import minimal_rules, rules_of
from engine.extract.settings import (
    PRESETS,
    GhkmSettings,
    HieroSettings,
    PhraseSettings,
    Settings,
    SpmtSettings,
)

__all__ = [
    "PRESETS",
    "GhkmSettings",
    "HieroSettings",
    "PhraseSettings",
    "Settings",
    "SpmtSettings",
    "extract_rules",
    "extract_with_reordering",
    "minimal_rules",
    "rules_of",
]
