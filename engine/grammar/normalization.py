"""Normalizes the names of a compiled grammar to Unicode NFC, the form of all other input."""

import numpy as np

from engine.core.files import normalize_text
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.grammar.grammar import Grammar
from engine.grammar.packing import KIND_BITS, KIND_MASK
from engine.grammar.symbols import NAMED_KINDS


def renumber_names(sides: Ragged, names: list[str], vocabulary: Vocabulary) -> Ragged:
    """Return `sides`, whose tokens index `names`, with tokens that index `vocabulary`."""
    name_ids = np.array([vocabulary[name] for name in names], np.int32)
    tokens, is_named = sides.values.copy(), np.isin(sides.values & KIND_MASK, NAMED_KINDS)
    named_tokens = tokens[is_named]
    tokens[is_named] = name_ids[named_tokens >> KIND_BITS] << KIND_BITS | named_tokens & KIND_MASK
    return Ragged(sides.starts, tokens)


def normalize_grammar(grammar: Grammar) -> Grammar:
    """Return `grammar`, or a copy in which the forms of each word or label are merged."""
    provenance = grammar.provenance
    names = "\n".join([*grammar.name_texts, *grammar.feature_names])
    if normalize_text(names) == names:
        return grammar
    grammar.verify_all()
    normalized_names, vocabulary = list(map(normalize_text, grammar.name_texts)), Vocabulary()
    sources, targets = (
        renumber_names(sides, normalized_names, vocabulary)
        for sides in (grammar.sources, grammar.columns.targets)
    )
    return Grammar.assemble(
        vocabulary.strings,
        list(map(normalize_text, grammar.feature_names)),
        sources,
        grammar.rule_starts,
        grammar.columns._replace(targets=targets),
        provenance._replace(
            start=tuple(map(normalize_text, provenance.start)),
            splits=tuple(tuple(map(normalize_text, split)) for split in provenance.splits),
        ),
    )
