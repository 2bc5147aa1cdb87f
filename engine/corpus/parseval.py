"""Labelled bracket precision and recall against gold trees (Black et al. 1991)."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from engine.corpus.tree import Tree


class Parseval(NamedTuple):
    """Bracket counts. Roots and preterminals are excluded, and punctuation counts as words.

    >>> from engine.corpus import parse_tree
    >>> gold = parse_tree("(S (NP (D a) (N b)) (VP (V c)))")
    >>> print(compute_parseval([(parse_tree("(S (NP (D a) (N b)) (V c))"), gold)]))
    precision 100.0%, recall 50.0%, F1 66.7
    """

    predicted_count: int
    gold_count: int
    match_count: int

    @property
    def f1(self) -> float:
        return (
            200 * self.match_count / (self.predicted_count + self.gold_count)
            if self.predicted_count + self.gold_count
            else 100.0
        )

    def __str__(self) -> str:
        precision, recall = (
            self.match_count / n if n else 1 for n in (self.predicted_count, self.gold_count)
        )
        return f"precision {precision:.1%}, recall {recall:.1%}, F1 {self.f1:.1f}"


def compute_parseval(pairs: Iterable[tuple[Tree | None, Tree]]) -> Parseval:
    """Score `pairs` of a predicted tree, or None for a failed parse, and its gold tree."""
    predicted_count = gold_count = match_count = 0
    for predicted, reference in (map(_count_brackets, pair) for pair in pairs):
        predicted_count, gold_count = (
            predicted_count + predicted.total(),
            gold_count + reference.total(),
        )
        match_count += (predicted & reference).total()
    return Parseval(predicted_count, gold_count, match_count)


def _count_brackets(tree: Tree | None) -> Counter[tuple[str, int, int]]:
    if tree is None:
        return Counter()
    word_offsets = [0, *accumulate(map(tree.is_word, range(len(tree))))]
    return Counter(
        (tree.labels[node], word_offsets[node], word_offsets[tree.ends[node]])
        for node in range(1, len(tree))
        if tree.ends[node] > node + 2
    )
