"""Explains why a method does or does not extract a rule whose words are exactly a span pair."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.corpus.links import Link
from engine.corpus.pairs import SentencePair
from engine.extract.extractor import resolve_limit
from engine.extract.methods import binarize_pair
from engine.extract.one_pair import Tiling, rules_of
from engine.extract.settings import (
    GhkmSettings,
    HieroSettings,
    PhraseSettings,
    Settings,
    SpmtSettings,
)
from engine.extract.spans import Span, compute_node_spans, find_blocking_link
from engine.grammar.rule import Rule


class Cause(StrEnum):
    BLOCKED = "blocking link"
    NO_LINK = "no link"
    FAILED_PARSE = "failed parse"
    TOO_LARGE = "rule too large"
    NOT_CONSTITUENT = "not a constituent"
    UNALIGNED_SOURCE = "unaligned source word"
    UNALIGNED_TARGET = "unaligned target word"


class Reason(NamedTuple):
    cause: Cause | None
    """None if a rule is extracted."""
    text: str
    link: Link | None = None
    rule: Rule | None = None
    """The smallest rule that is extracted."""

    def __str__(self) -> str:
        return f"{self.cause or 'extracted'}: {self.text}"


def explain(
    pair: SentencePair, source: Span, target: Span, settings: Settings, inverted: bool = False
) -> Reason:
    """Return why `settings` does or does not extract a rule for the spans `source` and `target`.

    The spans and the result's link refer to `pair` as stored. Causes name the sides in the
    translation direction, which is the opposite if `inverted` is true.
    """
    if not pair.source:
        return Reason(Cause.FAILED_PARSE, "the pair has no words on one side")
    for (start, end), words in (source, pair.source), (target, pair.target):
        if not 0 <= start < end <= len(words):
            raise EspalierError(
                f"a span must lie within its sentence of {len(words)} words, got [{start}, {end})"
            )
    if link := find_blocking_link(pair, source, target):
        linked_words = (pair.source[link[0]], pair.target[link[1]])[:: -1 if inverted else 1]
        return Reason(
            Cause.BLOCKED,
            "the link “{}” – “{}” has one end outside the spans".format(*linked_words),
            link,
        )
    pair_rules = rules_of(pair, settings, inverted)
    if rules := [pair_rules[row] for row in pair_rules.find_phrasal_rows(source, target)]:
        rule = min(rules, key=lambda candidate: (candidate.rank, len(str(candidate))))
        return Reason(None, str(rule), rule=rule)
    if not any(source[0] <= i < source[1] for i, _ in pair.links):
        return Reason(Cause.NO_LINK, "no link connects the spans")
    if settings.uses_trees and pair.tree is None:
        return Reason(Cause.FAILED_PARSE, "the pair has no tree")
    span_pair = _SpanPair(pair, source, target, inverted)
    if isinstance(settings, GhkmSettings):
        return span_pair.explain_missing_fragment(settings)
    assert isinstance(settings, PhraseSettings)
    return span_pair.explain_missing_phrase(settings)


class _SpanPair(NamedTuple):
    """A source span and a target span that are consistent with the alignment."""

    pair: SentencePair
    source: Span
    target: Span
    inverted: bool

    def explain_missing_phrase(self, settings: PhraseSettings) -> Reason:
        for side, (start, end) in enumerate((self.source, self.target)) if settings.tight else ():
            if reason := self.explain_unaligned(
                side, [start, end - 1], "cannot be at the boundary of a tight phrase"
            ):
                return reason
        phrase_length = max(end - start for start, end in (self.source, self.target))
        limit = min(
            settings.max_length, phrase_length if settings.max_words is None else settings.max_words
        )
        if phrase_length <= limit and isinstance(settings, HieroSettings):
            text = (
                f"the source side has more than {settings.max_symbols} symbols, so it needs "
                "variables"
            )
            return Reason(Cause.TOO_LARGE, text)
        return Reason(
            Cause.TOO_LARGE, f"a side has {phrase_length} words, and the limit is {limit}"
        )

    def explain_missing_fragment(self, settings: GhkmSettings) -> Reason:
        """Return why `settings` extracts no rule for the spans.

        The reason refers to the smallest rule that contains the source words, ignoring the limits.
        """
        pair, (start, end) = binarize_pair(self.pair, settings.tree_binarization), self.source
        tiling, spans = Tiling(pair), compute_node_spans(pair)
        top = max(
            node for node in tiling.spans if spans[node][0] <= start and end <= spans[node][1]
        )
        joined = [
            node
            for node in tiling.spans
            if node >= top and spans[node][0] < end and start < spans[node][1]
        ]
        variables = [
            node
            for node, parent in tiling.parents.items()
            if parent in joined and node not in joined
        ]
        assert pair.tree is not None
        label, is_constituent = pair.tree.labels[top], self.source in spans
        source_words, target_words = (
            set(range(*side[top])).difference(*(range(*side[node]) for node in variables))
            for side in (dict(enumerate(spans)), tiling.spans)
        )
        extra = sorted(source_words - set(range(start, end)))
        if any(i in extra for i, _ in pair.links):
            text = (
                f"the minimal rule over these words, at {label}, also contains "
                f"“{pair.source[extra[0]]}”"
            )
            return Reason(Cause.NOT_CONSTITUENT, text)
        exceeded_limit, target_positions = (
            self.describe_exceeded_limit(settings, len(joined), len(variables)),
            range(*self.target),
        )
        aligned_positions = [i for i, _ in pair.links if start <= i < end]
        if exceeded_limit and not is_constituent:
            text = (
                f"no node spans exactly these words, and the minimal rule, at {label}, "
                f"{exceeded_limit}"
            )
            has_constituent_core = (aligned_positions[0], aligned_positions[-1] + 1) in spans
            boundary_positions = [start, end - 1] * has_constituent_core
            reason = self.explain_unaligned(
                0, boundary_positions, f"lies outside the constituent; {text}"
            )
            return reason or Reason(Cause.NOT_CONSTITUENT, text)
        unaligned_checks = [
            (0, extra, f"is part of the minimal rule at {label}"),
            (1, set(target_positions) - target_words, "attaches to a higher rule"),
            (1, target_words - set(target_positions), f"attaches to {label}"),
            (0, [start, end - 1], f"is not part of the minimal rule at {label}"),
        ]
        # If unaligned words can attach freely, they are the cause only when no limit is.
        attaches_freely = settings.attach == "all" or isinstance(settings, SpmtSettings)
        reasons = (
            self.explain_unaligned(*check)
            for check in unaligned_checks[: (1 if attaches_freely else 3) if exceeded_limit else 4]
        )
        cause = Cause.TOO_LARGE if exceeded_limit else Cause.NOT_CONSTITUENT
        default_reason = Reason(
            cause, f"the minimal rule at {label} {exceeded_limit or 'also contains other words'}"
        )
        return next(filter(None, reasons), default_reason)

    def describe_exceeded_limit(
        self, settings: GhkmSettings, rule_count: int, variable_count: int
    ) -> str | None:
        lengths = [end - start for start, end in (self.source, self.target)]
        if variable_count > resolve_limit(settings.max_variables):
            return f"has {variable_count} variables, and the limit is {settings.max_variables}"
        if max(lengths) > resolve_limit(settings.max_words):
            return f"has {max(lengths)} words, and the limit is {settings.max_words}"
        if isinstance(settings, SpmtSettings) and lengths[1] <= settings.max_length:
            return None
        if rule_count <= (1 if settings.compose is None else settings.compose):
            return None
        if isinstance(settings, SpmtSettings):
            return f"is for a phrase of {lengths[1]} words, and the limit is {settings.max_length}"
        limit = settings.compose or f"{settings.max_nodes} nodes"
        return f"composes {rule_count} minimal rules, and the limit is {limit}"

    def explain_unaligned(
        self, side: int, positions: Iterable[int], consequence: str
    ) -> Reason | None:
        """Return a reason ending in `consequence` if any of `positions` on `side` is unaligned."""
        if unaligned_positions := set(positions) - {link[side] for link in self.pair.links}:
            word = (self.pair.source, self.pair.target)[side][min(unaligned_positions)]
            cause = Cause.UNALIGNED_TARGET if side != self.inverted else Cause.UNALIGNED_SOURCE
            return Reason(cause, f"“{word}” is unaligned, and {consequence}")
        return None
