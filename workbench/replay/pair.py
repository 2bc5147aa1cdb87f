"""A parsed sentence pair as picklable steps: one for each chart item, narrowest first."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from engine.core.ragged import Ragged
from engine.forest.constituents import Constituents, get_covered_words
from engine.grammar import Rule
from engine.grammar.weights import format_exp_score
from engine.search import Biparse
from workbench.reporting.formatting import format_count

_MAX_QUOTED_WORDS = 7


class PairSteps:
    """A *step* is a forest node, with the edge of its best derivation."""

    def __init__(self, biparse: Biparse) -> None:
        forest, best = biparse.forest, biparse.best
        assert isinstance(forest.input, Constituents)
        self.constituents = forest.input
        self.derivation_count, self.best_score, self.total_score = (
            biparse.count,
            best.score,
            biparse.total_score,
        )
        self.derivation, self.alignment = best.steps, biparse.alignment
        self.node_keys, self._scores = forest.node_keys.array()[:-1], forest.best_scores.array()
        self.best_steps = np.unique(forest.heads.array()[best.edges[1:]])
        edges = forest.best_edges.array()[:-1]
        tails = Ragged(forest.edges.tail_starts.array(), forest.edges.tails.array()).take(edges)
        self._tails = Ragged(tails.starts, self.node_keys[tails.values])
        self._edge_counts = np.diff(forest.edge_starts.array())
        self._rule_ids = forest.edges.first_rules.array()[edges]
        self._rules = {
            rule_id: forest.rules.get_rule(rule_id)
            for rule_id in np.unique(self._rule_ids).tolist()
        }

    def format_summary(self) -> str:
        is_large_count = self.derivation_count >= 10**9
        count_text = (
            f"{Decimal(self.derivation_count):.5e} derivations"
            if is_large_count
            else format_count(self.derivation_count, "derivation")
        )
        best, total = format_exp_score(self.best_score), format_exp_score(self.total_score)
        return f"{count_text} · best weight {best} · total {total}"

    def get_tails(self, step: int) -> list[int]:
        return self._tails[step].tolist()

    def get_rule(self, step: int) -> Rule:
        return self._rules[int(self._rule_ids[step])]

    def describe_step(self, step: int) -> str:
        constituents, node = self.constituents, int(self.node_keys[step])
        source = _abbreviate_words(constituents.get_words(node))
        target = _abbreviate_words(
            get_covered_words(constituents.target_words, constituents.get_target_spans(node))
        )
        tail_labels = " and ".join(constituents.labels[tail] for tail in self.get_tails(step))
        alternatives = f", the best of {self._edge_counts[step]} alternatives" * int(
            self._edge_counts[step] > 1
        )
        origin = f"from {tail_labels}" if tail_labels else "by one rule"
        weight = format_exp_score(self._scores[step])
        pairing = f"{constituents.labels[node]} pairs “{source}” with “{target}”"
        return f"{pairing}, {origin}{alternatives}: weight {weight}."


def _abbreviate_words(words: Sequence[str]) -> str:
    """Return `words` as text, with an ellipsis for the middle of a long span.

    >>> _abbreviate_words("abcdefghi")
    'a b c … g h i'
    """
    if len(words) > _MAX_QUOTED_WORDS:
        words = [*words[: _MAX_QUOTED_WORDS // 2], "…", *words[-(_MAX_QUOTED_WORDS // 2) :]]
    return " ".join(words) or "ε"
