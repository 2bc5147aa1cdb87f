"""The events of a search, and their `Recording`, which can be sent between processes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.ragged import Ragged
from engine.core.views import Ints
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.constituents import Constituents
from engine.grammar.grammar import Grammar
from engine.grammar.packing import GAP_STEP, SEGMENT_BITS
from engine.grammar.rule import Rule


class Event(IntEnum):
    """A *hypothesis* is anything that a search scores, and a *cell* is a bin or a forest node.

    Each comment says what the event's `other` field holds.
    """

    OPEN = 0  # work on a cell starts
    PREDICT = 1  # the hypothesis that this one extends with a rule, or -1 at the start
    SCAN = 2  # `score` is the word's log10 probability
    COMPLETE = 3
    USE = 4  # the next hypothesis's next child; `rule` is its rank, or `score` a future cost
    PUSH = 5
    POP = 6
    KEEP = 7
    MERGE = 8  # the better hypothesis, with the same signature, that this one recombines into
    REPLACE = 9  # the worse hypothesis, with the same signature, that this one replaces
    PRUNE = 10  # the `Reason`
    SKIP = 11  # how many of an edge's rules, from `rule` on, were not tried
    GOAL = 12
    ESTIMATE = 13  # follows a hypothesis's creation; `score` is its priority in an agenda or list
    REQUEST = 14  # the rank that `edge` needs from this cell
    RELEASE = 15  # the item's rank; `score` is the estimated maximum for later items
    HOOK = 16  # the hook's child; `hypothesis` is its predecessor, `score` the items remaining
    TALLY = 17  # the steps spent on `edge`; `score` is the number of its combinations
    FEATURE = 18  # an index in `feature_labels`; `score` is that feature's weighted value, or NaN


ANNOTATION_EVENTS = (Event.USE, Event.ESTIMATE, Event.FEATURE)
"""The kinds of event that are no steps, but describe the creation of a hypothesis."""
HYPOTHESIS_LINK_EVENTS = (Event.PREDICT, Event.USE, Event.MERGE, Event.REPLACE)
"""The kinds of event whose `other` field is a hypothesis."""


class Reason(IntEnum):
    BEAM_FULL = 0  # on arrival, the cell was full of better items
    EVICTED = 1  # better items displaced it later
    POP_LIMIT = 2  # still on the frontier when the cell reached its pop limit
    BELOW_THRESHOLD = 3  # threshold pruning: too far below the best score in its cell
    GOAL_FOUND = 4  # still on the agenda when its top score fell too far below the goal's
    NOT_OFFERED = 5  # a search in plain Python scored it and then closed its cell


EVENT_FIELDS = ("kind", "hypothesis", "cell", "edge", "rule", "other", "calls")
EVENT = np.dtype([*((name, np.int32) for name in EVENT_FIELDS), ("score", np.float64)], align=True)
"""`calls` is the number of n-grams scored so far."""


class Work(NamedTuple):
    """The cost of a search. A *hyperedge* is a rule on some items, scored by the language model."""

    items: int
    hyperedges: tuple[int, ...]
    """The number of hyperedges in each pass."""
    hook_steps: int = 0
    plain_hyperedges: int = 0
    """The number of hyperedges that a search with hooks would have needed without them."""


class Window(NamedTuple):
    """The part of a search that a recording has in full: its events from `first` to `end`.

    Of the other events, it has only those needed to display these and the best derivation.
    """

    number: int
    total: int
    first: int
    end: int


class UsedRule(NamedTuple):
    origin: int | Rule
    """Its row in the grammar or, if it has none there, the rule."""
    target: tuple[str | tuple[int, int] | None, ...]
    """Words, (child, segment) pairs, and None for a gap."""
    score: float
    """The rule's score without the language model's estimate."""
    estimated_score: float
    """The score with that estimate, by which the rules of an edge are sorted."""


@dataclass(frozen=True, eq=False)
class UsedRules(Mapping[int, UsedRule]):
    """The rules that some events refer to, by rule ID. Each `UsedRule` is created on access."""

    rule_ids: Ints
    rows: Ints
    scores: NDArray[np.float64]
    estimated_scores: NDArray[np.float64]
    steps: Ragged
    """The target steps, encoded as in `ScoredRules`, but with words as indices into `words`."""
    words: list[str]
    unknown_words: frozenset[str]
    """The words that are out of the language model's vocabulary."""
    added_rules: Mapping[int, Rule]
    """The rules from outside the grammar, by their negative row."""
    grammar: Grammar | None
    """The grammar that the other rows index, or None if that is the grammar of the replay."""

    def __len__(self) -> int:
        return len(self.rule_ids)

    def __iter__(self) -> Iterator[int]:
        return iter(self.rule_ids.tolist())

    def __getitem__(self, rule_id: int) -> UsedRule:
        index = int(self.rule_ids.searchsorted(np.int32(rule_id)))
        if index == len(self) or self.rule_ids[index] != rule_id:
            raise KeyError(rule_id)
        row, target = int(self.rows[index]), map(self._decode_step, self.steps[index].tolist())
        origin = self.added_rules[row] if row < 0 else self.grammar[row] if self.grammar else row
        return UsedRule(
            origin, tuple(target), float(self.scores[index]), float(self.estimated_scores[index])
        )

    def find_rules_with_word(self, word: str) -> Ints:
        """Return the IDs of the rules whose target contains `word`."""
        is_match = self.steps.values == (
            self.words.index(word) if word in self.words else len(self.words)
        )
        return self.rule_ids[self.steps.count(is_match) > 0]

    def _decode_step(self, step: int) -> str | tuple[int, int] | None:
        if step >= 0:
            return self.words[step]
        return None if step == GAP_STEP else divmod(~step, 1 << SEGMENT_BITS)


@dataclass(frozen=True, eq=False)
class Recording:
    """A search's events, with the tables that their IDs refer to."""

    decoder: str
    beam: int
    events: NDArray[np.void]
    """In a search of several passes, each has its own range of cells, one for each node."""
    window: Window
    work: Work
    input: Tree | ParseForest | Constituents
    node_keys: Ints
    """For each forest node, its tree node or constituent; `len(input)` for the goal.

    Higher keys are a tree's virtual nodes, each of which has one edge.
    """
    edge_nodes: Ints
    edge_tails: Ragged
    """The tails of each edge, as node keys."""
    edge_first_rules: Ints
    edge_rule_counts: Ints
    rules: UsedRules
    lm_weight: float
    lm_order: int
    feature_labels: Sequence[str] = ()
    """The names of the stateful features that scored, and the notes on their states."""
    thresholds: Sequence[float] = (math.inf,)
    """The pruning threshold of each cell. The last value also applies to all later cells."""

    def get_threshold(self, cell: int) -> float:
        """Return how far below the best score of `cell` the search kept hypotheses."""
        return self.thresholds[min(cell, len(self.thresholds) - 1)]

    def get_rule(self, rule_id: int, grammar: Grammar) -> Rule:
        """Return the rule with `rule_id`, from `grammar` if only its row is recorded."""
        origin = self.rules[rule_id].origin
        return grammar[origin] if isinstance(origin, int) else origin
