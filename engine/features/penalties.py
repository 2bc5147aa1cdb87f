"""The built-in features that count a rule's words or children."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.features.interface import RuleFeature, Values
from engine.grammar.rule import Rule


class RuleCounts(NamedTuple):
    source_word_count: int
    target_word_count: int
    rank: int

    @staticmethod
    def from_rule(rule: Rule) -> RuleCounts:
        return RuleCounts(len(rule.source.words), len(rule.target.words), rule.rank)


class CountFeature(RuleFeature):
    """A function of `RuleCounts`, which the search obtains without constructing the `Rule`."""

    def score_counts(self, counts: RuleCounts) -> Values:
        raise NotImplementedError

    def score_rule(self, rule: Rule) -> Values:
        return self.score_counts(RuleCounts.from_rule(rule))


class _Penalty(CountFeature):
    """One feature called `name`, which adds `value` for each thing that it counts."""

    def __init__(self, name: str, value: float = 1.0) -> None:
        self.name, self.value, self.feature_names = name, value, (name,)


class WordPenalty(_Penalty):
    """Counts target words, including copied words and sentence markers in rules."""

    def score_counts(self, counts: RuleCounts) -> Values:
        return {self.name: self.value * counts.target_word_count}


class SourceWordPenalty(_Penalty):
    """Counts source words, whose number differs between the paths of a lattice."""

    def score_counts(self, counts: RuleCounts) -> Values:
        return {self.name: self.value * counts.source_word_count}


class RulePenalty(_Penalty):
    """Counts rules, including fallback and glue rules."""

    def score_counts(self, counts: RuleCounts) -> Values:
        return {self.name: self.value}


class ArityPenalty(CountFeature):
    """Counts the rules of each rank up to `max_rank`, as `prefix` followed by the rank."""

    feature_names: Sequence[str]
    default_weight = 0.0

    def __init__(self, prefix: str = "Arity_", max_rank: int = 9) -> None:
        self.feature_names = [f"{prefix}{rank}" for rank in range(max_rank + 1)]

    def score_counts(self, counts: RuleCounts) -> Values:
        return dict.fromkeys(self.feature_names[counts.rank : counts.rank + 1], 1.0)
