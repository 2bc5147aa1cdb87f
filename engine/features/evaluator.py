"""The compiled interface between the searches and a stateful feature function."""

from __future__ import annotations

from collections import defaultdict

import cython

from engine.core.lists import IntList
from engine.features.rule_store import RuleStore


class RuleUse:
    """The arguments of an evaluation. A search reuses one instance for all its hypotheses.

    `rule` of `store` covers the input from `start` up to `end`. `is_final` is whether it completes
    the translation. If `totals` is not None, an evaluator adds its unweighted values there.
    If `notes` is not None, it may append a few words for the debugger.

    Bottom up, `child_states` has the evaluator's state for each child, and `is_initial` is whether
    the rule can only start the translation. Left to right, `scanned_steps` has the offsets in
    `store.steps` of the words that the extension outputs.
    """

    def __init__(self, store: RuleStore) -> None:
        self.store, self.child_states, self.scanned_steps = store, IntList(), IntList()
        self.totals: defaultdict[str, float] | None = None
        self.notes: list[str] | None = None
        self.rule = self.start = self.end = 0
        self.is_initial = self.is_final = False


class Evaluator:
    """A stateful feature function under one set of weights, for the rules of one `RuleStore`.

    A state is an integer of at least 0, and a left-to-right search starts in state 0. Scores are
    weighted. A subclass implements the directions that its `FeatureKind` supports.
    """

    def __init__(self) -> None:
        self.lm_weight = 0.0

    def for_input(self, words: tuple[str, ...]) -> Evaluator:
        """Return the evaluator for one search of `words`, which may have caches of its own."""
        return self

    def get_cache_size(self) -> cython.int:
        return 0

    def prepare_steps(self, store: RuleStore) -> cython.double:
        """Read the target that was just appended to `store.steps`, and return its estimate.

        The estimate becomes part of the rule's score, and so later scores must subtract it.
        """
        return 0

    def get_estimate(self, use: RuleUse) -> cython.double:
        """Return the estimate of `use.rule` again."""
        return 0

    def score_edge(self, use: RuleUse) -> tuple[cython.double, cython.int]:
        """Return the score and the state of `use` in a bottom-up search."""
        raise NotImplementedError

    def estimate_extension(self, use: RuleUse, state: cython.int) -> cython.double:
        """Return a cheap estimate of `score_extension`, by which a search orders its work."""
        return 0

    def score_extension(self, use: RuleUse, state: cython.int) -> tuple[cython.double, cython.int]:
        """Return the score of `use` after `state`, and the next state."""
        raise NotImplementedError
