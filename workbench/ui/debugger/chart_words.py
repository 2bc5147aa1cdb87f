"""The roles of the source words at one step of a chart."""

from itertools import pairwise

from engine.forest.constituents import Span
from workbench.replay.chart import Triangle
from workbench.ui.graphics.word_strip import MarkedWords, WordRole


def mark_chart_words(chart: Triangle, unknown_words: frozenset[str]) -> MarkedWords:
    parsed, roles = chart.constituents, dict[int, WordRole]()
    head_spans = [] if chart.head is None else parsed.get_source_spans(chart.head)
    tail_spans = [span for tail in chart.tails for span in parsed.get_source_spans(tail)]
    gaps = [(start, end) for (_, start), (end, _) in pairwise(head_spans)]
    unknown_spans = [(i, i + 1) for i, word in enumerate(parsed.words) if word in unknown_words]
    spans_by_role: dict[WordRole, list[Span]] = {
        "gap": gaps,
        "current": head_spans,
        "antecedent": tail_spans,
        "unknown": unknown_spans,
    }
    for role, spans in spans_by_role.items():
        roles |= {index: role for span in spans for index in range(*span)}
    boundaries = [index for span in unknown_spans + head_spans + tail_spans for index in span]
    words = (
        [""] * len(parsed.words) if parsed.lattice else parsed.words
    )  # A lattice has its own view.
    return MarkedWords(words, roles, list(dict.fromkeys(boundaries)))
