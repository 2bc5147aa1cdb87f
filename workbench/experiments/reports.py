"""An experiment's reports, as text tables and as records."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from engine.core.errors import EspalierError
from engine.core.files import FilePath
from engine.grammar.weights import round_score
from workbench.experiments.comparison import Comparison
from workbench.experiments.results import TRIAL_KEYS, Attempt, Experiment, Measurement, Run
from workbench.reporting.records import Record
from workbench.reporting.tables import TextTable, format_percent, write_report


class Column(NamedTuple):
    key: str
    """The column's key in CSV, TSV and JSON."""
    title: str
    format_spec: str


class Report(NamedTuple):
    table: TextTable
    records: Sequence[Record]

    def write(self, path: FilePath, output_format: str) -> None:
        write_report([self.table], self.records, path, output_format)


RUN_COLUMNS = {
    column.key: column
    for column in (
        Column("run", "Run", "d"),
        Column("system", "System", "s"),
        Column("decoder", "Decoder", "s"),
        Column("scheme", "Scheme", "s"),
        Column("distortion_limit", "Distortion", "d"),
        Column("beam", "Beam", "d"),
        Column("ms", "ms", ".2f"),
        Column("score", "Score", ".4f"),
        Column("bleu", "BLEU", ".2f"),
        Column("search_errors", "Search errors", "%"),
        Column("hyperedges", "Hyperedges", ",.0f"),
        Column("hook_steps", "Hook steps", ",.0f"),
        Column("plain_hyperedges", "Without hooks", ",.0f"),
        Column("exponent", "Exponent", ".2f"),
        Column("rules", "Rules", ","),
        Column("nodes", "Nodes", ",.0f"),
        Column("edges", "Edges", ",.0f"),
        Column("items", "LM items", ",.0f"),
        Column("failed", "Failed", "d"),
    )
}
_BINARIZATION_COLUMNS = ("scheme", "beam", "rules", "nodes", "edges", "ms", "score", "bleu")


def summary(experiment: Experiment, columns: Sequence[str] = ()) -> Report:
    """Return a row for each run of `experiment`, with the `columns` of those keys.

    By default, the records have every key, and the table omits uninformative columns.
    """
    check_column_keys(columns)
    records, rows = list[Record](), []
    for run, measurement in zip(experiment.runs, experiment.measurements, strict=True):
        records.append({"run": len(records) + 1} | _build_run_record(run, measurement))
        rows.append(_format_run_cells(records[-1], measurement))
    if columns:
        records = [{key: record.get(key) for key in columns} for record in records]
    keys = columns or [key for key in RUN_COLUMNS if _is_informative(key, rows)]
    table = _build_table(
        [RUN_COLUMNS[key] for key in keys], [[row[key] for key in keys] for row in rows]
    )
    return Report(table, records)


def list_export_columns(experiment: Experiment) -> list[str]:
    """Return the keys of the columns that suit `experiment` in a paper.

    These are the informative ones, and only those of size, speed and quality if schemes vary.
    """
    titles = summary(experiment).table.titles
    keys = [key for key, column in RUN_COLUMNS.items() if column.title in titles]
    trials = [run.trial for run in experiment.runs]
    if len({trial.scheme for trial in trials}) == 1:
        return keys
    varied_keys = {key for key in keys if len({TRIAL_KEYS.to_dict(t).get(key) for t in trials}) > 1}
    return [key for key in keys if key in _BINARIZATION_COLUMNS or key in varied_keys]


def check_column_keys(keys: Sequence[str]) -> None:
    if unknown_keys := [key for key in keys if key not in RUN_COLUMNS]:
        raise EspalierError(
            f"unknown column {unknown_keys[0]!r}; the columns are {', '.join(RUN_COLUMNS)}"
        )


def build_model_report(experiment: Experiment) -> Report:
    """Return a row for each weight and each edit of each system of `experiment`."""
    values = [
        (system, *entry)
        for system, model in experiment.models.items()
        for entry in model.list_entries()
    ]
    columns = [
        Column("system", "System", "s"),
        Column("kind", "Kind", "s"),
        Column("value", "Value", "s"),
    ]
    return build_report(columns, values)


def build_sentence_report(experiment: Experiment) -> Report:
    """Return a row for each sentence that a run of `experiment` translated."""
    translated = [
        (run_number, sentence_number, sentence.length, attempt)
        for run_number, run in enumerate(experiment.runs, 1)
        for sentence_number, (sentence, attempt) in enumerate(
            zip(experiment.sentences, run.attempts, strict=True), 1
        )
        if isinstance(attempt, Attempt)
    ]
    values = [
        (*prefix, 1000 * result.seconds, sum(result.hyperedges), result.score, result.text)
        for *prefix, result in translated
    ]
    columns = [
        Column("run", "Run", "d"),
        Column("sentence", "Sentence", "d"),
        Column("words", "Words", "d"),
        Column("ms", "ms", ".2f"),
        Column("hyperedges", "Hyperedges", ","),
        Column("score", "Score", ".4f"),
        Column("translation", "Translation", "s"),
    ]
    return build_report(columns, values)


def build_depth_report(experiment: Experiment) -> Report:
    """Return a row for each sentence length in `experiment`, with statistics of tree depth."""
    columns = [
        Column("words", "Words", "d"),
        Column("trees", "Trees", ","),
        Column("mean_depth", "Mean depth", ".2f"),
        Column("variance", "Variance", ".2f"),
    ]
    return build_report(columns, experiment.compute_depth_statistics())


def build_difference_report(comparison: Comparison) -> Report:
    """Return a row for each difference in `comparison`, with words marked as by wdiff."""
    values = [
        (
            index + 1,
            first.score,
            second.score,
            first.mark_differences("[-", "-]"),
            second.mark_differences("{+", "+}"),
        )
        for index, first, second in comparison.differences
    ]
    columns = [
        Column("sentence", "Sentence", "d"),
        Column("first_score", "First score", ".3f"),
        Column("second_score", "Second score", ".3f"),
        Column("first", "First", "s"),
        Column("second", "Second", "s"),
    ]
    return build_report(columns, values)


REPORTS: dict[str, Callable[[Experiment], Report]] = {
    "summary": summary,
    "sentences": build_sentence_report,
    "depths": build_depth_report,
    "models": build_model_report,
}


def build_experiment_list(experiments: dict[int, Experiment]) -> Report:
    """Return a row for each of `experiments`, whose keys are their numbers."""
    values = [
        (
            *(number, experiment.started, len(experiment.sentences), len(experiment.runs)),
            ", ".join(dict.fromkeys(run.trial.decoder for run in experiment.runs)),
        )
        for number, experiment in experiments.items()
    ]
    columns = [
        Column("experiment", "Experiment", "d"),
        Column("started", "Started", "s"),
        Column("sentences", "Sentences", ","),
        Column("runs", "Runs", "d"),
        Column("decoders", "Decoders", "s"),
    ]
    return build_report(columns, values)


def build_report(columns: Sequence[Column], values: Sequence[Sequence[object]]) -> Report:
    """Return the report whose rows are `values`, each with one value for each of `columns`."""
    keys, _, format_specs = zip(*columns, strict=True)
    rows = [list(map(_format_value, row, format_specs, strict=True)) for row in values]
    records = [dict(zip(keys, map(_round_if_float, row), strict=True)) for row in values]
    return Report(_build_table(columns, rows), records)


def _build_table(columns: Sequence[Column], rows: Sequence[Sequence[str]]) -> TextTable:
    alignments = "".join("<" if column.format_spec == "s" else ">" for column in columns)
    return TextTable([column.title for column in columns], rows, alignments)


def _format_value(value: Any, format_spec: str) -> str:
    if value is None:
        return ""
    return format_percent(value, 1) if format_spec == "%" else format(value, format_spec)


def _round_if_float(value: object) -> object:
    return round_score(value) if isinstance(value, float) else value


def _is_informative(key: str, rows: Sequence[dict[str, str]]) -> bool:
    cells = {row[key] for row in rows}
    if key in ("system", "rules"):
        return len(cells) > 1
    return cells != {{"scheme": "none", "failed": "0"}.get(key, "")}


def _format_run_cells(record: Record, measurement: Measurement) -> dict[str, str]:
    cells = {
        key: _format_value(record.get(key), column.format_spec)
        for key, column in RUN_COLUMNS.items()
    }
    cells["hyperedges"] = " + ".join(f"{count:,.0f}" for count in measurement.hyperedges)
    zero_texts = {"beam": "none", "hook_steps": "", "plain_hyperedges": ""}
    return cells | {key: text for key, text in zero_texts.items() if record[key] == 0}


def _build_run_record(run: Run, measurement: Measurement) -> Record:
    record = TRIAL_KEYS.to_dict(run.trial) | {
        "nodes": measurement.nodes,
        "edges": measurement.edges,
        "items": measurement.items,
        "hyperedges": sum(measurement.hyperedges),
        "hook_steps": measurement.hook_steps,
        "plain_hyperedges": measurement.plain_hyperedges,
        "ms": measurement.ms,
        "exponent": measurement.exponent,
        "score": measurement.score,
        "search_errors": measurement.search_errors,
        "bleu": measurement.bleu,
        "failed": measurement.failed,
        "first_pass_hyperedges": measurement.hyperedges[0],
    }
    if run.rule_count is not None:
        record["rules"] = run.rule_count
    return {key: _round_if_float(value) for key, value in record.items()}
