"""Worker tasks that check, learn or tune the other parts of a model."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from engine.core.progress import Progress
from engine.corpus.columns import Columns
from engine.corpus.tables import ANY_COLUMNS
from engine.extract import Settings
from engine.grammar import (
    write_grammar,
    write_weights,
)
from engine.learn import learn_pcfg
from engine.lm import read_language_model
from engine.text import TextOptions
from workbench import training
from workbench.model import (
    load_parser,
    load_translator,
)
from workbench.project import (
    CorpusFiles,
    DataSettings,
    Project,
)
from workbench.tuning import Iteration, Tuning, tune_files


def check_language_model(path: Path, *, progress: Progress) -> int:
    """Load the language model of `path`, and return its order."""
    progress("Reading the language model", 0, 0)
    return read_language_model(path).order


def learn_parser(corpus: CorpusFiles, path: Path, *, progress: Progress) -> Path:
    pairs = corpus.read(progress)
    progress("Learning a parser", 0, 0)
    write_grammar(learn_pcfg(pair.tree for pair in pairs), path, "compiled")
    return path


def check_parser(path: Path, *, progress: Progress) -> Path:
    load_parser(path, progress)
    return path


def train(
    corpus: CorpusFiles,
    output_directory: Path,
    settings: Settings,
    order: int | None,
    template: Project,
    development_set: tuple[Path, ...] = (),
    reordering: bool | None = None,
    source_text: TextOptions | None = None,
    target_text: TextOptions | None = None,
    data: DataSettings | None = None,
    development_columns: Columns = ANY_COLUMNS,
    *,
    progress: Progress,
) -> training.Trained:
    """Train a project in `output_directory`. The user has already confirmed any overwriting."""
    return training.train(
        corpus,
        output_directory,
        settings,
        order=order,
        reordering=reordering,
        source_text=source_text,
        target_text=target_text,
        data=data or DataSettings(),
        overwrite=True,
        template=template,
        development_set=development_set,
        development_columns=development_columns,
        progress=progress,
    )


def tune(
    project: Project,
    references: Sequence[Path],
    output: Path,
    settings: Tuning,
    *,
    progress: Progress,
) -> Iterator[Iteration]:
    model, decoding = project.model, project.decode
    assert decoding.input
    translator = load_translator(model, progress, decoding.parsing, requires_weights=False)
    save_weights = partial(write_weights, path=output)
    return tune_files(
        translator, decoding.input, references, save_weights, settings, project, progress=progress
    )
