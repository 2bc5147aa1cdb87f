"""Worker tasks that run, store and export experiments."""

from collections.abc import Iterator
from pathlib import Path

from engine.core.errors import InputError
from engine.core.progress import Progress
from workbench.experiments import Experiment, storage
from workbench.experiments.files import Setup, run_experiment_setup
from workbench.experiments.reports import Report
from workbench.experiments.storage import SavedExperiment


def run_and_store_experiment(
    setup: Setup, directory: Path | None, *, progress: Progress
) -> Iterator[SavedExperiment]:
    for path, result in storage.save_snapshots(
        run_experiment_setup(setup, progress=progress), directory
    ):
        _ = result.measurements  # Fill the cache here; it is too slow for the window.
        yield path, result


def read_experiments(
    directory: Path, *, progress: Progress
) -> tuple[dict[Path, Experiment], list[str]]:
    """Return the experiments in `directory`, and an error message for each unreadable file."""
    experiments, errors = {}, []
    for path in storage.list_experiment_files(directory).values():
        try:
            experiments[path] = storage.read_experiment(path)
        except InputError as error:
            errors.append(str(error))
    return experiments, errors


def copy_experiments(source: Path, destination: Path, *, progress: Progress) -> None:
    existing = list(read_experiments(destination, progress=progress)[0].values())
    for source_experiment in read_experiments(source, progress=progress)[0].values():
        if source_experiment not in existing:
            storage.save_experiment(source_experiment, destination)


def export_report(
    report: Report, path: Path, output_format: str, *, progress: Progress
) -> list[str]:
    report.write(path, output_format)
    return [f"Wrote the table to {path}"]
