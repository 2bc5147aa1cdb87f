"""Formatting an explanation as text and tables, or as a JSON record."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from engine.grammar.edits import format_rule_line
from engine.grammar.weights import get_weight, round_score
from workbench.explaining.verdicts import VERDICTS, Candidate, Closest, Explanation
from workbench.forced_decoding import Bridge, Gaps
from workbench.reporting.formatting import abbreviate_words, format_count
from workbench.reporting.tables import TextTable, format_percent

HEADLINES = {
    "found": "The decoder outputs this translation.",
    "unreachable": "The grammar cannot produce it.",
    "model": "The model prefers another.",
    "search": "The search lost it.",
}
WORD_TITLES = ("log10 p", "Order")

Block = str | TextTable


class FeatureDifference(NamedTuple):
    feature: str
    expected_value: float
    found_value: float
    weight: float

    @property
    def score_difference(self) -> float:
        """What the feature adds to the score of the expected translation, over the output's."""
        return self.weight * (self.expected_value - self.found_value) + 0.0


def describe(explanation: Explanation, weights: Mapping[str, float]) -> list[Block]:
    """Return the paragraphs and tables that follow the headline of `explanation`."""
    found, forced, blocks = explanation.found, explanation.forced, list[Block]()
    if found and explanation.verdict != "found":
        blocks.append(f"The decoder outputs: {found.text}")
    blocks += describe_cause(explanation, "expected")
    if gaps := explanation.gaps:
        rows = [
            (
                f"{bridge.label} “{abbreviate_words(bridge.words)}”",
                str(bridge.rule),
                format_support(bridge),
            )
            for bridge in gaps.bridges
        ]
        blocks += [describe_gaps(gaps), TextTable(("Node", "Rule", "Support"), rows, "<<>")]
    if closest := explanation.closest:
        reachable = closest.explanation
        if reachable.verdict != "found":
            blocks.append(f"The closest reachable translation is: {reachable.expected}")
        blocks += [describe_closest(closest), *describe_cause(reachable, "closest")]
        if reachable.verdict == "model":
            blocks.append(_build_feature_table(reachable, weights, "Closest"))
    if explanation.verdict == "model" and found and forced:
        blocks.append(_build_feature_table(explanation, weights, "Expected"))
        blocks += _build_derivation_tables(found, forced)
    return [block for block in blocks if isinstance(block, str) or block.rows]


def describe_gaps(gaps: Gaps) -> str:
    return f"Adding {format_count(len(gaps.bridges), 'rule')} makes it reachable."


def format_support(bridge: Bridge) -> str:
    return "no words" if bridge.support is None else f"{bridge.support:.0%}"


def describe_closest(closest: Closest) -> str:
    """Return how close `closest` is, and its verdict."""
    if (verdict := closest.explanation.verdict) == "found":
        return f"No reachable translation was closer than the output (BLEU+1 {closest.bleu:.1f})."
    return (
        f"Its BLEU+1 is {closest.bleu:.1f}, and the output's is {closest.found_bleu:.1f}. "
        f"{HEADLINES[verdict]}"
    )


def describe_cause(explanation: Explanation, role: str) -> list[str]:
    """Return sentences on why the translation lost, and on what would change that.

    `role` is what the text calls that translation: `expected` or `closest`.
    """
    found, forced, sentences = explanation.found, explanation.forced, []
    if found and forced:
        sentences.append(
            f"The {role} translation scores {forced.score:.3f}, and the output {found.score:.3f}."
        )
    if loss := explanation.loss:
        status_text = f"its hypothesis was {loss.status}, {loss.margin:.3f} below the cell's best"
        sentences.append(f"At {loss.location}, {status_text}.")
    if problem := explanation.problem:
        sentences.append(f"{problem[0].upper()}{problem[1:]}.")
    if wider := explanation.wider_beam:
        better_text = f"finds a translation that scores at least as well: {wider.text}"
        result = "finds it." if wider.text == explanation.expected else better_text
        sentences.append(f"A beam of {wider.beam:,} {result}")
    if (change := explanation.change) and found and forced:
        is_larger = forced.features.get(change.feature, 0) > found.features.get(change.feature, 0)
        sentences.append(
            f"It outscores the output if the weight of {change.feature}, now {change.weight:.4g}, "
            f"is {'above' if is_larger else 'below'} {round_score(change.limit):.4g}."
        )
        if change.translation == explanation.expected:
            sentences.append("The decoder then outputs it.")
        else:
            sentences.append(f"But the decoder then outputs: {change.translation}")
    return sentences


def list_feature_differences(
    explanation: Explanation, weights: Mapping[str, float]
) -> list[FeatureDifference]:
    """Return the features in which the two derivations differ, worst for the expected one first."""
    if not (explanation.found and explanation.forced):
        return []
    expected, found = explanation.forced.features, explanation.found.features
    differences = (
        FeatureDifference(
            name, expected.get(name, 0), found.get(name, 0), get_weight(weights, name)
        )
        for name in found | expected
        if abs(expected.get(name, 0) - found.get(name, 0)) > 1e-9
    )
    return sorted(differences, key=lambda difference: difference.score_difference)


def format_word_scores(candidate: Candidate) -> list[tuple[str, ...]]:
    """Return a row for each word of `candidate`: the word, and the columns of `WORD_TITLES`."""
    return [
        (word, f"{score:.2f}", str(order or "unknown")) for word, score, order in candidate.words
    ]


def serialize_explanation(explanation: Explanation) -> dict[str, Any]:
    found, forced, closest = explanation.found, explanation.forced, explanation.closest
    loss, wider_beam = explanation.loss, explanation.wider_beam
    fields = {
        "verdict": explanation.verdict,
        "wanted": explanation.expected,
        "found": found and _serialize_candidate(found),
        "forced": forced and _serialize_candidate(forced),
        "closest": closest and closest.explanation.expected,
        "bridges": explanation.gaps and list(map(_serialize_bridge, explanation.gaps.bridges)),
        "oracle": closest and _serialize_closest(closest),
        "change": explanation.change and explanation.change._asdict(),
        "loss": loss
        and {"place": loss.location, "fate": loss.status, "margin": round_score(loss.margin)},
        "wider": wider_beam and {"beam": wider_beam.beam, "translation": wider_beam.text},
        "problem": explanation.problem,
    }
    return {key: value for key, value in fields.items() if value is not None}


def build_verdict_table(verdicts: Sequence[str]) -> TextTable:
    counts = Counter(verdicts)
    rows = [
        (name, f"{counts[name]:,}", format_percent(counts[name], len(verdicts)))
        for name in VERDICTS
    ]
    return TextTable(("Verdict", "Sentences", "Share"), rows, "<>>")


def _serialize_candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "translation": candidate.text,
        "score": round_score(candidate.score),
        "features": {name: round_score(value) for name, value in candidate.features.items()},
        "rules": candidate.rules,
        "lm": [word._replace(score=round_score(word.score))._asdict() for word in candidate.words],
    }


def _serialize_bridge(bridge: Bridge) -> dict[str, Any]:
    return {
        "label": bridge.label,
        "words": " ".join(bridge.words),
        "rule": format_rule_line(bridge.rule),
        "support": bridge.support and round(bridge.support, 3),
    }


def _serialize_closest(closest: Closest) -> dict[str, Any]:
    fields = serialize_explanation(closest.explanation)
    del fields["wanted"], fields["found"]  # The enclosing record has both.
    return {"bleu": round(closest.bleu, 2), "found_bleu": round(closest.found_bleu, 2), **fields}


def _build_feature_table(
    explanation: Explanation, weights: Mapping[str, float], expected_title: str
) -> TextTable:
    rows = [
        (
            difference.feature,
            f"{difference.expected_value:.3f}",
            f"{difference.found_value:.3f}",
            f"{difference.weight:.4g}",
            f"{difference.score_difference:+.3f}",
        )
        for difference in list_feature_differences(explanation, weights)
    ]
    return TextTable(("Feature", expected_title, "Output", "Weight", "Difference"), rows, "<>>>>")


def _build_derivation_tables(found: Candidate, forced: Candidate) -> list[TextTable]:
    word_rows = [
        forced_cells + found_cells
        for forced_cells, found_cells in zip_longest(
            format_word_scores(forced), format_word_scores(found), fillvalue=("", "", "")
        )
    ]
    rule_rows = list(zip_longest(forced.rules, found.rules, fillvalue=""))
    return [
        TextTable(("Expected", *WORD_TITLES, "Output", *WORD_TITLES), word_rows, "<>><>>"),
        TextTable(("Expected", "Output"), rule_rows, "<<"),
    ]
