"""Writes an analysis as text, as a web page, or as one record per sentence."""

from collections.abc import Iterator, Sequence

from engine.core.files import FilePath, write_text
from engine.grammar.weights import round_score
from workbench.analysis.diagnosis import CAUSE_TITLES
from workbench.analysis.html_report import format_html_report
from workbench.analysis.scoring import Analysis
from workbench.analysis.sentence_table import SENTENCE_COLUMNS, list_column_keys
from workbench.analysis.sentences import SentenceAnalysis
from workbench.reporting.records import Record
from workbench.reporting.tables import TextTable, format_percent, write_report

ANALYSIS_FORMATS = ("text", "jsonl", "html", "csv", "tsv", "markdown", "latex")
_MAX_TEXT_ROWS = 20
"""The number of n-grams and of rules that a text report lists."""


def write_analysis(
    analysis: Analysis,
    path: FilePath,
    output_format: str = "text",
    sentences: Sequence[SentenceAnalysis] | None = None,
) -> None:
    """Write `analysis` to `path`, listing `sentences` in their order, or by default all."""
    sentences = analysis.sentences if sentences is None else sentences
    if output_format == "html":
        write_text(path, format_html_report(analysis, sentences))
    elif output_format == "text":
        write_text(path, "\n\n".join(_generate_text_blocks(analysis, sentences)) + "\n")
    else:
        records = list(map(serialize_sentence, sentences))
        if output_format != "jsonl":
            records = [row | {"unknown_words": " ".join(row["unknown_words"])} for row in records]
        write_report([_build_sentence_table(analysis, sentences)], records, path, output_format)


def serialize_sentence(sentence: SentenceAnalysis) -> Record:
    scores, baseline_scores, gain = sentence.scores, sentence.baseline_scores, sentence.gain
    record = {
        "sentence": sentence.sentence_index,
        "source": sentence.source,
        "reference": sentence.reference,
        "output": sentence.output,
        "chrf": scores and round_score(scores.chrf),
        "bleu": scores and round_score(scores.bleu),
        "unknown_words": list(sentence.unknown_words),
        "cause": sentence.cause,
    }
    if sentence.baseline is None:
        return record
    return record | {
        "baseline": sentence.baseline,
        "baseline_chrf": baseline_scores and round_score(baseline_scores.chrf),
        "baseline_bleu": baseline_scores and round_score(baseline_scores.bleu),
        "chrf_gain": gain and round_score(gain),
    }


def _generate_text_blocks(
    analysis: Analysis, sentences: Sequence[SentenceAnalysis]
) -> Iterator[str]:
    lines = [" · ".join(analysis.list_headline_fields()), *analysis.notes]
    if analysis.significance:
        lines.append(analysis.significance.describe("Baseline BLEU"))
    yield "\n".join(lines)
    if cause_counts := analysis.count_causes():
        total = len(analysis.sentences)
        counts = {title: cause_counts[cause] for cause, title in CAUSE_TITLES.items()}
        counts["Not diagnosed"] = total - cause_counts.total()
        rows = [(title, f"{n:,}", format_percent(n, total)) for title, n in counts.items() if n]
        yield str(TextTable(("Cause", "Sentences", "Share"), rows, "<>>"))
    for summary in analysis.summaries.values():
        if rows_to_show := (table := summary.report.table).rows[:_MAX_TEXT_ROWS]:
            yield f"{summary.title}\n{summary.description}"
            yield str(table._replace(rows=rows_to_show))
    yield "Sentences\nMarks: [-only in the baseline-] {+only in the output+} <?unknown word?>"
    yield str(_build_sentence_table(analysis, sentences))


def _build_sentence_table(analysis: Analysis, sentences: Sequence[SentenceAnalysis]) -> TextTable:
    columns = [SENTENCE_COLUMNS[key] for key in list_column_keys(analysis)]
    return TextTable(
        [column.title for column in columns],
        [[column.format_cell(sentence) for column in columns] for sentence in sentences],
        "".join("<" if column.format_spec == "s" else ">" for column in columns),
    )
