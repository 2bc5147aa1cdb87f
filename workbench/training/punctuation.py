"""Keeps a model of characters from generalizing the few pairs that lose their punctuation."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from engine.corpus import Corpus
from engine.grammar import Grammar
from engine.grammar.query import find_rows_with_source_words
from engine.text.characters import BOUNDARY


def remove_punctuation_deletions(grammar: Grammar, corpus: Corpus) -> Grammar:
    """Return `grammar` without the rules that delete a mark that `corpus` normally preserves.

    A rule for a whole word stays, since it may expand an abbreviation.
    """
    if not (marks := _find_preserved_marks(corpus)):
        return grammar
    is_kept = np.ones(len(grammar), bool)
    for row in find_rows_with_source_words(grammar, marks).tolist():
        rule = grammar[row]
        source = rule.source.words
        is_whole_word = source[0] == source[-1] == BOUNDARY and any(map(str.isalnum, source))
        is_kept[row] = is_whole_word or bool(_list_marks(rule.target.words))
    if is_kept.all() or not is_kept.any():
        return grammar
    return grammar.select(np.flatnonzero(is_kept))


def _find_preserved_marks(corpus: Corpus) -> set[str]:
    """Return the source marks that `corpus` deletes only once, or in a minority of their pairs."""
    totals, deletions = Counter[str](), Counter[str]()
    for pair in corpus:
        if marks := _list_marks(pair.source):
            totals.update(marks)
            deletions.update(() if _list_marks(pair.target) else marks)
    return {mark for mark, count in deletions.items() if count == 1 or 2 * count < totals[mark]}


def _list_marks(tokens: Iterable[str]) -> set[str]:
    return {token for token in tokens if unicodedata.category(token[0])[0] == "P"}
