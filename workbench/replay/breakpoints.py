"""Breakpoints: conditions that select the steps of a recorded search to stop at."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from engine.core.errors import EspalierError
from engine.corpus import Tree
from engine.extract.spans import compute_tree_spans
from engine.forest.events import ANNOTATION_EVENTS, Event
from engine.grammar import parse_rule
from workbench.replay.base import Replay
from workbench.replay.history import Indices

BREAKPOINT_HINTS = {
    "rule": "A rule, in the notation of a grammar file",
    "node": "A label, a span of words such as 3-5, or both",
    "word": "A word that a rule outputs",
    "action": "Such as predict, pop, recombine or prune",
    "pruning": "The number of a hypothesis to watch",
}
_ACTIONS = {kind.name: kind for kind in Event if kind not in ANNOTATION_EVENTS}
_ACTIONS |= {"EXTEND": Event.PREDICT, "COMBINE": Event.PUSH, "RECOMBINE": Event.MERGE}
_match_node = re.compile(r"(?:(\S+?)\s*)??(?:(?<!\S)(\d+)[-–](\d+))?").fullmatch


@dataclass(frozen=True)
class Breakpoint:
    """`BREAKPOINT_HINTS` describes the `text` of each `kind`. Word positions start at 1.

    >>> Breakpoint("node", "NP 2-4")
    Breakpoint(kind='node', text='NP 2-4')
    """

    kind: str
    text: str

    def __post_init__(self) -> None:
        if self.kind not in BREAKPOINT_HINTS:
            raise EspalierError(
                f"the kind of a breakpoint must be one of {', '.join(BREAKPOINT_HINTS)}, got "
                f"{self.kind!r}"
            )
        if self.kind == "action" and self.text.upper() not in _ACTIONS:
            raise EspalierError(
                f"the action must be one of {', '.join(_ACTIONS).lower()}, got {self.text!r}"
            )
        validators = {
            "node": _match_node,
            "word": re.compile(r"\S+").fullmatch,
            "pruning": re.compile(r"#?\d+").fullmatch,
        }
        is_valid = validators.get(self.kind, bool)(self.text) and self.text
        if not is_valid or (self.kind == "rule" and not parse_rule(self.text)):
            raise EspalierError(f"expected {BREAKPOINT_HINTS[self.kind].lower()}")

    def __str__(self) -> str:
        return f"{self.kind} {self.text}"

    @staticmethod
    def parse(text: str) -> Breakpoint:
        """Parse `text`, which is a kind, a space and the breakpoint's text."""
        return Breakpoint(*text.strip().partition(" ")[::2])

    def times(self, search: Replay) -> Indices:
        """Return the times in `search` at which this breakpoint stops."""
        return _FINDERS[self.kind](search, self.text)


def find_next_stop(stop_times: Iterable[Indices], current_time: int, direction: int) -> int | None:
    """Return the nearest of `stop_times` after `current_time`, or before if `direction` is -1."""
    offset_arrays = [direction * (times - current_time) for times in stop_times]
    distances = [
        int(offsets[offsets > 0].min()) for offsets in offset_arrays if (offsets > 0).any()
    ]
    return current_time + direction * min(distances) if distances else None


def _find_matching_times(search: Replay, field: str, values: Iterable[int]) -> Indices:
    """Return the creation and pop times of the hypotheses whose `field` is in `values`."""
    history = search.history
    is_match = np.isin(history.events[field][history.creation_times], list(values))
    pop_times = history.pop_times[is_match]
    return np.union1d(history.creation_times[is_match], pop_times[pop_times < len(history.events)])


def _find_rule_times(search: Replay, text: str) -> Indices:
    breakpoint_rule = parse_rule(text)
    candidate_ids = (
        rule_id
        for rule_id, used_rule in search.recording.rules.items()
        if tuple(symbol for symbol in used_rule.target if isinstance(symbol, str))
        == breakpoint_rule.target.words
    )
    return _find_matching_times(
        search,
        "rule",
        (
            rule_id
            for rule_id in candidate_ids
            if str(search.get_rule(rule_id)) == str(breakpoint_rule)
        ),
    )


def _find_word_times(search: Replay, text: str) -> Indices:
    return _find_matching_times(search, "rule", search.recording.rules.find_rules_with_word(text))


def _find_node_times(search: Replay, text: str) -> Indices:
    match = _match_node(text)
    assert match
    label, first, last = match.groups()
    source, span = search.input, (int(first) - 1, int(last)) if first else None
    tree_spans = compute_tree_spans(source) if isinstance(source, Tree) else []

    def matches_node(node: int) -> bool:
        spans = [tree_spans[node]] if isinstance(source, Tree) else source.get_source_spans(node)
        return label in (None, source.labels[node]) and (span is None or span in spans)

    nodes = [
        node
        for node in np.unique(search.edge_heads).tolist()
        if node < len(source) and matches_node(node)
    ]
    return _find_matching_times(search, "edge", np.flatnonzero(np.isin(search.edge_heads, nodes)))


def _find_action_times(search: Replay, text: str) -> Indices:
    return search.history.find_times(_ACTIONS[text.upper()])


def _find_pruning_times(search: Replay, text: str) -> Indices:
    """Return when the hypothesis numbered in `text` is recombined or pruned."""
    hypothesis = int(text.lstrip("#"))
    return np.array(
        search.find_removal_times(hypothesis)
        if hypothesis < len(search.history.creation_times)
        else [],
        np.intp,
    )


_FINDERS: dict[str, Callable[[Replay, str], Indices]] = {
    "rule": _find_rule_times,
    "node": _find_node_times,
    "word": _find_word_times,
    "action": _find_action_times,
    "pruning": _find_pruning_times,
}
