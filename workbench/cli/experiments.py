"""The commands that compare searches: experiment and runs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.core.errors import EspalierError, InputError
from engine.search import DECODERS
from engine.transform.schemes import FOR_DECODING
from workbench.cli import options
from workbench.cli.models import ModelOptions
from workbench.cli.path_checks import PathRole
from workbench.cli.qt_check import require_qt
from workbench.cli.terminal import print_messages, progress_bar
from workbench.experiments import Experiment, Plan, compare, plots, reports, storage
from workbench.experiments.files import Setup, run_experiment_setup
from workbench.experiments.running import BINARIZATION_PLAN, STANDARD_SCHEMES, parse_numbers
from workbench.project import examples, find_system_file, get_project_file, read_project
from workbench.reporting import diagnostics
from workbench.reporting.tables import FORMATS_BY_SUFFIX, REPORT_FORMATS

_EMPTY_REPORT_CAUSES = {
    "depths": "the inputs are sentences, so there are no tree depths",
    "models": "this experiment was saved without its weights and edits",
}


def _declare_list(flag: str, metavar: str, help: str, default: str) -> Any:
    return typer.Option(flag, metavar=f"{metavar},...", help=help, show_default=default)


@dataclass(frozen=True)
class PlanOptions:
    preset: Annotated[
        str | None,
        options.declare_choice(
            "--preset", ("binarizations",), "Defaults for --binarize, --beam and --columns."
        ),
    ] = None
    decoders: Annotated[
        list[str] | None,
        _declare_list(
            "--decoder",
            "NAME",
            f"Any of {', '.join(DECODERS)}; or all.",
            "the default decoder and its alternatives",
        ),
    ] = None
    schemes: Annotated[
        list[str] | None,
        _declare_list(
            "--binarize",
            "SCHEME",
            f"Any of {', '.join(FOR_DECODING)}; or all, for the first five.",
            "none",
        ),
    ] = None
    beams: Annotated[
        list[str] | None,
        _declare_list(
            "--beam",
            "N",
            "Beam widths or pop limits; 0 is unpruned.",
            "0.1, 0.3 and 1 times each default",
        ),
    ] = None
    distortion_limits: Annotated[
        list[str] | None,
        _declare_list("--distortion-limit", "N", "For the phrase-based decoders.", "6"),
    ] = None

    def get_plan(self) -> Plan:
        decoders, schemes = (
            options.split_values(self.decoders or ()),
            options.split_values(self.schemes or ()),
        )
        defaults = BINARIZATION_PLAN if self.preset else Plan()
        return Plan(
            list(DECODERS) if decoders == ["all"] else decoders,
            STANDARD_SCHEMES if schemes == ["all"] else schemes or defaults.schemes,
            parse_numbers(",".join(self.beams or ()), "beams") or defaults.beams,
            parse_numbers(",".join(self.distortion_limits or ()), "distortion limits"),
        )


@dataclass(frozen=True)
class ReportOptions:
    kind: Annotated[
        str, options.declare_choice("--report", reports.REPORTS, "The table to write.")
    ] = "summary"
    compared_runs: Annotated[
        str | None,
        typer.Option(
            "--compare",
            metavar="RUN,RUN",
            help="List the sentences that differ in two runs. 2.5 is run 5 of experiment 2.",
        ),
    ] = None
    requested_format: Annotated[
        str | None,
        options.declare_choice(
            "--format",
            REPORT_FORMATS,
            "The output format.",
            show_default="by the output's extension, or text",
        ),
    ] = None
    output: options.Output = options.STANDARD_STREAM
    columns: Annotated[
        list[str] | None,
        _declare_list(
            "--columns",
            "KEY",
            f"The columns of the summary: any of {', '.join(reports.RUN_COLUMNS)}.",
            "the informative ones",
        ),
    ] = None
    plot_path: Annotated[
        Path | None,
        PathRole.OUTPUT,
        options.declare_file("--plot", "Also write a plot of the runs: .svg, .pdf or .png."),
    ] = None
    plot_x: Annotated[
        str, options.declare_choice("--plot-x", plots.X_METRICS, "The plot's horizontal axis.")
    ] = "ms"
    plot_y: Annotated[
        str | None,
        options.declare_choice(
            "--plot-y",
            plots.METRIC_TITLES,
            "The plot's vertical axis.",
            show_default="bleu, or score without references",
        ),
    ] = None
    plot_size: Annotated[
        str, typer.Option("--plot-size", metavar="WxH", help="The plot's size, in cm, in or px.")
    ] = plots.DEFAULT_SIZE

    def __post_init__(self) -> None:
        if self.compared_runs and not re.fullmatch(
            r"(\d+\.)?\d+, *(\d+\.)?\d+", self.compared_runs
        ):
            raise EspalierError(
                "--compare takes the numbers of two runs, such as 1,3 or 1.2,4.2, "
                f"got {self.compared_runs!r}"
            )
        reports.check_column_keys(self.column_keys)
        if self.columns and not self.is_summary:
            raise EspalierError("--columns applies only to --report summary, without --compare")
        if self.plot_request:
            require_qt("offscreen")

    @property
    def is_summary(self) -> bool:
        return self.kind == "summary" and not self.compared_runs

    @property
    def column_keys(self) -> list[str]:
        return options.split_values(self.columns or ())

    @property
    def plot_request(self) -> plots.PlotRequest | None:
        size = plots.parse_size(self.plot_size)
        if self.plot_path is None:
            return None
        return plots.PlotRequest(self.plot_path, self.plot_x, self.plot_y, size)

    @property
    def output_format(self) -> str:
        suffix_format = FORMATS_BY_SUFFIX.get(self.output.suffix)
        return self.requested_format or (
            suffix_format if suffix_format in REPORT_FORMATS else "text"
        )

    def write(self, get_experiment: Callable[[int | None], Experiment]) -> None:
        """Write the requested report or comparison.

        `get_experiment` returns the experiment of a number, or the current one for None.
        """
        if self.compared_runs:
            self._write_comparison(self.compared_runs, get_experiment)
        else:
            self._write_report(get_experiment(None))
        if request := self.plot_request:
            from workbench.ui.drawing import export_runs_plot

            export_runs_plot(get_experiment(None), request)

    def _write_report(self, experiment: Experiment) -> None:
        if self.columns:
            report = reports.summary(experiment, self.column_keys)
        elif not (report := reports.REPORTS[self.kind](experiment)).records:
            raise EspalierError(_EMPTY_REPORT_CAUSES[self.kind])
        report.write(self.output, self.output_format)
        skipped = diagnostics.describe_skipped(
            experiment.failures, "sentence", "left out of the means"
        )
        print_messages([*experiment.notes, *skipped])

    def _write_comparison(
        self, compared_runs: str, get_experiment: Callable[[int | None], Experiment]
    ) -> None:
        sides = []
        for number, _, run in (
            run_id.strip().rpartition(".") for run_id in compared_runs.split(",")
        ):
            experiment = get_experiment(int(number) if number else None)
            if not 1 <= int(run) <= len(experiment.runs):
                raise EspalierError(
                    f"there is no run {run}; the runs are numbered from 1 to {len(experiment.runs)}"
                )
            sides.append((experiment, int(run) - 1))
        comparison = compare(*sides[0], sides[1][1], sides[1][0])
        reports.build_difference_report(comparison).write(self.output, self.output_format)
        print_messages([comparison.summary])


def run_experiment_command(
    source: options.InputArgument,
    model: ModelOptions,
    plan_options: PlanOptions,
    report_options: ReportOptions,
    systems: Annotated[
        list[Path] | None,
        PathRole.PROJECT,
        typer.Option("--system", metavar="PROJECT", help="An additional system; may be repeated."),
    ] = None,
    reference: Annotated[
        Path | None, options.declare_file("--reference", "References, for BLEU.")
    ] = None,
    reference_format: options.ReferenceFormat = None,
    max_inputs: Annotated[
        int | None,
        typer.Option("--first", min=1, metavar="N", help="Translate only the first N inputs."),
    ] = None,
    saves_runs: Annotated[
        bool, typer.Option("--keep/--no-keep", help="Save the runs with the project.")
    ] = True,
    jobs: options.Jobs = None,
) -> None:
    plan, other_projects = plan_options.get_plan(), systems or []
    if other_projects and not (model.project or model.grammar):
        model, other_projects = replace(model, project=other_projects[0]), other_projects[1:]
    project = model.get_project(source)
    project = replace(
        project,
        decode=replace(
            project.decode, input=source, references=reference, reference_format=reference_format
        ),
    )
    system_file = model.project and find_system_file(model.project)
    project_path = system_file or (model.project and get_project_file(model.project))
    saves_runs = saves_runs and not system_file  # Another toolkit's directory is never changed.
    runs_directory = (
        storage.get_runs_directory(project_path)
        if saves_runs and project_path and not examples.is_bundled_example(project_path)
        else None
    )
    with progress_bar(report_options.output) as progress:
        snapshots = run_experiment_setup(
            Setup(project, project_path, other_projects, plan, max_inputs), jobs, progress=progress
        )
        *_, (path, experiment) = storage.save_snapshots(snapshots, runs_directory)
    print_messages([f"saved the experiment as {path}"] if path else [])
    if plan_options.preset and report_options.is_summary and not report_options.columns:
        report_options = replace(report_options, columns=reports.list_export_columns(experiment))
    try:
        report_options.write(
            lambda number: (
                experiment if number is None else _read_saved_experiment(project_path, number)
            )
        )
    except EspalierError:
        if report_options.compared_runs and not path:  # The unsaved results would be lost.
            fallback_options = ReportOptions(
                report_options.kind, requested_format=report_options.requested_format
            )
            fallback_options.write(lambda _: experiment)
        raise


def report_runs(
    project: Annotated[
        Path,
        PathRole.PROJECT,
        typer.Argument(metavar="PROJECT", help="A project's directory or file."),
    ],
    report_options: ReportOptions,
    number: Annotated[
        int | None,
        typer.Argument(metavar="[EXPERIMENT]", help="Its number. Without it, list them all."),
    ] = None,
    jobs: options.UnusedJobs = None,
) -> None:
    read_project(project)
    if not (files := storage.list_experiment_files(storage.get_runs_directory(project))):
        raise InputError(
            project, None, "the project has no runs yet; create them with espalier experiment"
        )
    has_details = report_options.columns or report_options.plot_path
    if number is None and report_options.is_summary and not has_details:
        experiments = {number: storage.read_experiment(path) for number, path in files.items()}
        reports.build_experiment_list(experiments).write(
            report_options.output, report_options.output_format
        )
    else:
        default_number = max(files) if number is None else number
        print_messages([f"the latest experiment is {default_number}"] * (number is None))
        report_options.write(
            lambda requested: _read_saved_experiment(
                project, default_number if requested is None else requested
            )
        )


def _read_saved_experiment(project: Path | None, number: int) -> Experiment:
    files = storage.list_experiment_files(storage.get_runs_directory(project)) if project else {}
    if number not in files:
        raise EspalierError(f"the project has no saved experiment {number}")
    return storage.read_experiment(files[number])
