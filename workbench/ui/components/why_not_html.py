"""The rich text of the Why Not page, laid out for a narrow column."""

import html
from collections.abc import Mapping

from engine.grammar import Side, Variable
from engine.grammar.derived import EMPTY
from engine.grammar.typesetting import typeset_rule_text
from engine.grammar.weights import get_weight
from workbench.explaining import Explanation, evidence
from workbench.explaining.verdicts import Closest
from workbench.forced_decoding import Bridge, Gaps
from workbench.reporting.formatting import abbreviate_words
from workbench.reporting.tables import TextTable
from workbench.ui.widgets.table import format_html_table
from workbench.ui.widgets.text_formatting import (
    force_left_to_right,
    format_colored_text,
    format_word_diff,
    strip_cli_flags,
)
from workbench.ui.widgets.theme import get_theme_colors


def format_verdict(explanation: Explanation, weights: Mapping[str, float]) -> str:
    """Return the verdict and, if the expected translation is reachable, the reason that it lost."""
    parts = [_format_heading(evidence.HEADLINES[explanation.verdict])]
    if explanation.forced and explanation.found:
        parts += _format_pair("Output", explanation.found.text, "Expected", explanation.expected)
    else:  # The line edit shows only a few of its words.
        parts.insert(0, _format_paragraph(f"<small>{html.escape(explanation.expected)}</small>"))
    return "".join([*parts, *_format_cause(explanation, "expected", weights)])


def format_gaps(gaps: Gaps) -> str:
    return _format_paragraph(html.escape(evidence.describe_gaps(gaps)))


def format_bridge(bridge: Bridge) -> str:
    """Return the words and variables of both sides of the rule, above its node and support."""
    source, target = map(_format_side, bridge.rule.sides)
    support = evidence.format_support(bridge)
    caption = f"{bridge.label} · {'' if bridge.support is None else 'support '}{support}"
    if bridge.rule.rank:
        caption += f" · “{abbreviate_words(bridge.words)}”"
    caption_html = format_colored_text(force_left_to_right(caption), get_theme_colors().muted)
    # The marks keep the sides in order around right-to-left words.
    return f"&lrm;{source}&lrm; → <b>{target}</b><br><small>{caption_html}</small>"


def format_closest(closest: Closest, expected: str, weights: Mapping[str, float]) -> str:
    reachable = closest.explanation
    parts = [
        _format_heading("Closest reachable translation"),
        *_format_pair("Closest", reachable.expected, "Expected", expected),
        _format_paragraph(html.escape(evidence.describe_closest(closest))),
    ]
    if reachable.forced and reachable.found:
        output_html, _ = format_word_diff(reachable.found.text, reachable.expected)
        parts.append(_format_captioned("Output, where it differs from the closest", output_html))
    return "".join([*parts, *_format_cause(reachable, "closest", weights)])


def format_explanation(explanation: Explanation, weights: Mapping[str, float]) -> str:
    """Return the cause, the suggested rules and the closest translation, without the verdict."""
    parts = _format_cause(explanation, "expected", weights)
    if gaps := explanation.gaps:
        parts += [format_gaps(gaps), *map(_format_paragraph, map(format_bridge, gaps.bridges))]
    if closest := explanation.closest:
        parts.append(format_closest(closest, explanation.expected, weights))
    return "".join(parts)


def format_derivations(explanation: Explanation, title: str, weights: Mapping[str, float]) -> str:
    """Return the features, word scores and rules of the forced derivation and of the output."""
    parts = []
    for name, candidate in (title, explanation.forced), ("Output", explanation.found):
        assert candidate
        feature_rows = [
            (feature, f"{value:.3f}", f"{get_weight(weights, feature):.4g}")
            for feature, value in candidate.features.items()
        ]
        word_rows = evidence.format_word_scores(candidate)
        parts += [
            _format_heading(name),
            *_format_table(TextTable(("Feature", "Value", "Weight"), feature_rows, "<>>")),
            *_format_table(TextTable(("Word", *evidence.WORD_TITLES), word_rows, "<>>")),
            *_format_table(
                TextTable(("Rule",), [(typeset_rule_text(rule),) for rule in candidate.rules], "<")
            ),
        ]
    return "".join(parts)


def _format_cause(explanation: Explanation, role: str, weights: Mapping[str, float]) -> list[str]:
    sentences = evidence.describe_cause(explanation, role)
    if explanation.problem:
        sentences = list(map(strip_cli_flags, sentences))
    rows = [
        (
            difference.feature,
            f"{difference.expected_value - difference.found_value:+.2f}",
            f"{difference.score_difference:+.3f}",
        )
        for difference in evidence.list_feature_differences(explanation, weights)
        if explanation.verdict == "model"
    ]
    paragraphs = [_format_paragraph(html.escape(sentence)) for sentence in sentences]
    table = _format_table(TextTable(("Feature", "Δ value", "Δ score"), rows, "<>>"))
    return [*paragraphs[:1], *table, *paragraphs[1:]]


def _format_pair(first_caption: str, first: str, second_caption: str, second: str) -> list[str]:
    captions = first_caption, second_caption
    return list(map(_format_captioned, captions, format_word_diff(first, second), strict=True))


def _format_side(side: Side) -> str:
    leaves = (
        f"{format_colored_text(leaf.label, get_theme_colors().blue)}<sub>{leaf.child + 1}</sub>"
        if isinstance(leaf, Variable)
        else html.escape(str(leaf))
        for leaf in side.leaves
    )
    return " ".join(leaves) or EMPTY


def _format_table(table: TextTable) -> list[str]:
    return [_format_paragraph(format_html_table(table, wraps=True))] if table.rows else []


def _format_heading(text: str) -> str:
    return _format_paragraph(f"<b>{html.escape(text)}</b>")


def _format_captioned(caption: str, body_html: str) -> str:
    caption_html = format_colored_text(caption, get_theme_colors().muted)
    return _format_paragraph(f"<small>{caption_html}</small><br>{body_html}")


def _format_paragraph(body_html: str) -> str:
    return f'<div style="margin-top: 6px">{body_html}</div>'
