"""Building a derivation manually, and replacing one of its rules with another.

A derivation is a list of *rule choices*, (edge, rule) pairs, in target-side preorder. That is the
order of predict steps, and of phrases. Every option comes with a complete derivation that contains
it, so its score is exact and includes the language model.
"""

from engine.search import Translator
from engine.search.translator import Input
from workbench.choosing.base import (
    MAX_OPTIONS,
    Chooser,
    Draft,
    Entry,
    ForestNode,
    Option,
    RuleChoices,
)
from workbench.choosing.hierarchical import HierarchicalChooser
from workbench.choosing.phrases import PhraseChooser
from workbench.forced_decoding import build_unpruned_forest

__all__ = [
    "MAX_OPTIONS",
    "Chooser",
    "Draft",
    "Entry",
    "ForestNode",
    "Option",
    "RuleChoices",
    "chooser",
]


def chooser(
    translator: Translator, source: Input, decoder: str | None = None, beam: int | None = None
) -> Chooser:
    """Return a `Chooser` over the unpruned forest of `source`, starting from `decoder`'s output."""
    translator = translator.with_sentence_grammars(source)
    selected_decoder, source = translator.get_decoder(decoder), translator.interpret_input(source)
    chooser_class = (
        PhraseChooser if selected_decoder.supported_rules == "phrases" else HierarchicalChooser
    )
    words = translator.translate(source, selected_decoder.name, beam).words
    # Without a language model, the best scores are documented as exact.
    has_lm = translator.lm is not None and selected_decoder.uses_lm
    return chooser_class(
        build_unpruned_forest(translator, source, selected_decoder, may_cut_cycles=has_lm), words
    )
