"""Sampling and listing of a grammar's derivations, within limits on depth and length.

Depth is limited by the forest. Length is limited by rejection sampling, and if long derivations
have most of the weight, nearly all samples would be rejected. So the proposal's weights are
exponentially *tilted* against each word, as in a Boltzmann sampler (Duchon et al. 2004), and a
second rejection step cancels the tilt. Accepted samples are exactly proportional to weight.
"""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count, product
from typing import NamedTuple

import numpy as np

from engine.core.errors import EspalierError, SearchTooLarge
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.forest.inside import Inside
from engine.forest.kbest import find_best_derivations
from engine.forest.rules import ScoredRules
from engine.generate.levels import build_depth_limited_forest, get_rule_ranges
from engine.generate.options import Option, find_options, group_options_by_category
from engine.grammar.categories import Category, Role, get_tail_categories
from engine.grammar.derived import ROOT, SOURCE, DerivationTree, Slot
from engine.grammar.grammar import Grammar
from engine.grammar.patterns import find_patterns
from engine.grammar.restoration import restore
from engine.grammar.rule import Rule
from engine.grammar.weights import Weights, resolve_weights
from engine.lm.scorer import Scorer

MAX_DEPTH = 200

_TIE_BREAK = 1e-9
"""The penalty for each rule, so that the smaller of two equal derivations comes first."""
_MAX_RULES = 5_000
_MAX_REJECTIONS = 300_000
_MIN_TILT_STEP, _MAX_TILT_ITERATIONS = 2.0**-6, 100


@dataclass(frozen=True)
class Limits:
    depth: int = 20
    """The maximum number of rules on a path from the root to a leaf."""
    length: int = 40
    """The maximum number of words on each side."""

    def __post_init__(self) -> None:
        if not (1 <= self.depth <= MAX_DEPTH and self.length >= 0):
            raise EspalierError(
                f"depth must be between 1 and {MAX_DEPTH} and length at least 0, got depth "
                f"{self.depth} and length {self.length}"
            )


class Pair(NamedTuple):
    source: tuple[str, ...]
    target: tuple[str, ...]
    score: float
    """The natural log of the derivation's weight."""
    steps: DerivationTree


class _Summary(NamedTuple):
    lengths: tuple[int, int]
    unary_heads: frozenset[Category]
    """The heads of the topmost rules that add no word to their child's yield."""


class Generator:
    """
    >>> from engine.grammar import parse_grammar
    >>> grammar = parse_grammar("S -> a [S] ||| [S] b ||| 0.4\\nS -> c ||| d ||| 0.6")
    >>> [" ".join(pair.target) for pair in Generator(grammar).best(3)]
    ['d', 'd b', 'd b b']

    With `normalize`, the weights of each symbol's rules are scaled to sum to 1. By default they
    are left as they are if they can be probabilities: none above 1, and not all 1.
    """

    def __init__(
        self, grammar: Grammar, weights: Weights | None = None, normalize: bool | None = None
    ) -> None:
        if grammar.provenance.conventions.has_sentence_markers:
            raise EspalierError(
                "cannot generate from a system whose glue rules contain <s> and </s>; open its "
                "rule table as a grammar instead"
            )
        weights = resolve_weights(weights, grammar)
        grammar = restore(grammar)  # Depths and normalized weights are those of whole rules.
        patterns = find_patterns(grammar)
        self.start = patterns.start
        self._options, rows = find_options(patterns)
        self._rules = rules = ScoredRules(grammar, weights, Scorer(None), rows)
        null_rules = [rules.add(option.head.null_rule) for option in self._options[len(rows) :]]
        self._ranges = get_rule_ranges(rules, len(rows)) + [(rule, rule + 1) for rule in null_rules]
        self._category_options = dict(group_options_by_category(self._options, patterns))
        scores = rules.scores.array()
        are_probabilities = scores.min() < 0 and scores.max() <= 0
        self.is_normalized = not are_probabilities if normalize is None else normalize
        self._get_forest = cache(self._build_forest)

    def sample(self, seed: int | None = None, limits: Limits | None = None) -> Iterator[Pair]:
        """Yield independent samples within `limits` indefinitely, from the random `seed`."""
        limits = limits or Limits()
        forest, uniform = self._get_forest(limits.depth), random.Random(seed).random
        inside, summarize = Inside(forest), self._create_summarizer(forest, limits)
        lengths = np.array([*(option.lengths for option in self._options), (0, 0)], float)
        word_counts = lengths[forest.edges.origins.array()]
        tilt = _optimize_tilt(
            lambda penalty: (
                inside.reweight_edges(word_counts @ np.negative(penalty))
                + limits.length * sum(penalty)
            )
        )
        inside.reweight_edges(word_counts @ np.negative(tilt))
        while True:
            for _ in range(_MAX_REJECTIONS):
                derivation = inside.sample_derivation(uniform, _MAX_RULES)
                if derivation and (summary := _summarize_derivation(derivation, summarize)):
                    tilted_lengths = zip(tilt, summary.lengths, strict=True)
                    if uniform() < math.exp(
                        sum(
                            penalty * (length - limits.length) for penalty, length in tilted_lengths
                        )
                    ):
                        yield _create_pair(derivation)
                        break
            else:
                raise SearchTooLarge(
                    f"none of {_MAX_REJECTIONS:,} samples was within the limits; raise the "
                    "maximum length, lower the maximum depth, or give less weight to cycles of "
                    "rules that add no word"
                )

    def best(self, pair_count: int, limits: Limits | None = None) -> list[Pair]:
        """Return the pairs of up to `pair_count` best derivations within `limits`.

        Two derivations may give the same pair.
        """
        limits = limits or Limits()
        forest, rejection_counter = self._get_forest(limits.depth), count()
        summarize_within_limits = self._create_summarizer(forest, limits)

        def summarize(edge: int, children: list[_Summary]) -> _Summary | None:
            summary = summarize_within_limits(edge, children)
            if summary is None and next(rejection_counter) == _MAX_REJECTIONS + 100 * pair_count:
                raise SearchTooLarge(
                    f"too many derivations exceed the limits; request fewer than {pair_count:,} "
                    "pairs"
                )
            return summary

        return [
            _create_pair(derivation)
            for derivation in find_best_derivations(forest, pair_count, summarize)
        ]

    def category(self, steps: DerivationTree, slot: Slot) -> Category:
        """Return the category of the nonterminal at `slot` of `steps`."""
        return (
            self.start
            if slot == ROOT
            else get_tail_categories(steps.steps[slot.step].rule)[slot.child]
        )

    def rewrites(
        self, category: Category, max_count: int | None = None
    ) -> list[tuple[Rule, float]]:
        """Return up to `max_count` rules for `category` with their scores, best first."""
        rule_ids = self._get_rule_ids(category)
        scores = self._rules.scores.array()[rule_ids] + self._score_offsets.get(category, 0.0)
        best_indices = np.argsort(-scores, kind="stable")[:max_count].tolist()
        return [
            (self._rules.get_rule(rule_ids[index]), float(scores[index])) for index in best_indices
        ]

    def scores(self, steps: DerivationTree) -> list[float]:
        """Return the natural log of the weight of each of `steps`."""
        weights = self._rules.weights
        return [
            self._score_offsets.get(self.category(steps, slot), 0.0)
            + sum(weights.get(name, 0.0) * value for name, value in rule.features.items())
            for slot, rule in steps.steps
        ]

    @property
    def overweight(self) -> list[Category]:
        """The symbols whose weights sum to more than 1, which can make long pairs the likeliest."""
        totals = () if self.is_normalized else self._log_totals.items()
        return [symbol for symbol, total in totals if total > 0.01 and symbol.role is Role.PLAIN]

    @cached_property
    def _log_totals(self) -> dict[Category, float]:
        scores = self._rules.scores.array()
        return {
            category: float(np.logaddexp.reduce(scores[self._get_rule_ids(category)]))
            for category in self._category_options
        }

    @cached_property
    def _score_offsets(self) -> dict[Category, float]:
        return {symbol: -total * self.is_normalized for symbol, total in self._log_totals.items()}

    def _get_rule_ids(self, category: Category) -> np.ndarray:
        ranges = (
            np.arange(*self._ranges[option]) for option in self._category_options.get(category, ())
        )
        return np.concatenate([np.zeros(0, np.intp), *ranges])

    def _build_forest(self, depth: int) -> Forest:
        scores = {symbol: offset - _TIE_BREAK for symbol, offset in self._score_offsets.items()}
        tables = (self._options, self._ranges, self._category_options, scores)
        if (forest := build_depth_limited_forest(self._rules, *tables, self.start, depth)) is None:
            raise EspalierError(
                f"no derivation from {self.start} terminates within a depth of {depth}"
            )
        return forest

    def _create_summarizer(
        self, forest: Forest, limits: Limits
    ) -> Callable[[int, list[_Summary]], _Summary | None]:
        """Return a summarizer for `forest` that rejects unary cycles and lengths above `limits`."""
        options: list[Option | None] = [*self._options, None]
        origins = forest.edges.origins.array().tolist()

        def summarize(edge: int, children: list[_Summary]) -> _Summary | None:
            if (option := options[origins[edge]]) is None:
                return children[0]
            head, _, source, target = option
            for child in children:
                source, target = source + child.lengths[0], target + child.lengths[1]
            unary_heads = frozenset().union(
                *(child.unary_heads for child in children if child.lengths == (source, target))
            )
            if max(source, target) > limits.length or head in unary_heads:
                return None
            return _Summary((source, target), unary_heads | {head})

        return summarize


def _summarize_derivation(
    derivation: Derivation, summarize: Callable[[int, list[_Summary]], _Summary | None]
) -> _Summary | None:
    summaries: dict[int, _Summary] = {}
    for choice in reversed(range(len(derivation.edges))):
        children = [summaries[child] for child in derivation.children[choice]]
        if (summary := summarize(derivation.edges[choice], children)) is None:
            return None
        summaries[choice] = summary
    return summaries[0]


def _create_pair(derivation: Derivation) -> Pair:
    steps = derivation.steps
    score = derivation.score + _TIE_BREAK * len(steps)
    return Pair(steps.derived(SOURCE).words, derivation.words, score, steps)


def _optimize_tilt(cost: Callable[[tuple[float, float]], float]) -> tuple[float, float]:
    """Return the source and target tilts that minimize the convex `cost`, and so the rejections."""
    cached_cost = cache(lambda tilt: _replace_non_finite(cost(tilt)))
    starts = [(0.0, 0.0), *((2.0**exponent, 2.0**exponent) for exponent in range(-3, 6))]
    best = next((tilt for tilt in starts if cached_cost(tilt) < math.inf), starts[0])
    step = _MIN_TILT_STEP
    for _ in range(_MAX_TILT_ITERATIONS):
        moves = product((0, step, -step), repeat=2)
        neighbours = [
            (max(best[0] + source_step, 0.0), max(best[1] + target_step, 0.0))
            for source_step, target_step in moves
        ]
        step *= 0.5 if best == (best := min(neighbours, key=cached_cost)) else 2
        if step < _MIN_TILT_STEP:
            break
    return best


def _replace_non_finite(cost: float) -> float:
    return cost if math.isfinite(cost) else math.inf
