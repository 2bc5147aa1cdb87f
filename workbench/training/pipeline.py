"""Training a project from a corpus: a grammar, a language model, weights and a parser."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.errors import EspalierError
from engine.core.files import FilePath
from engine.core.parallel import Jobs
from engine.core.progress import Progress, ignore_progress
from engine.corpus import Corpus
from engine.corpus.columns import Columns
from engine.corpus.tables import ANY_COLUMNS
from engine.extract import Settings
from engine.extract.methods import get_default_settings
from engine.text import TextOptions
from workbench.project import (
    CorpusFiles,
    DataSettings,
    Project,
    read_project,
)
from workbench.training.characters import (
    CHARACTER_ORDER,
    CHARACTER_SETTINGS,
    apply_unit,
)
from workbench.training.trainer import Trainer

DEFAULT_ORDER = 3
TEXT_ORDER = 5
"""The language model's default order for ordinary text, which training tokenizes."""
_NO_DATA = DataSettings()


@dataclass(frozen=True)
class Trained:
    project: Project
    pairs: int
    rules: int
    notes: list[str]


def train(
    corpus_files: CorpusFiles,
    output_directory: FilePath,
    settings: Settings | Callable[[Corpus], Settings] | None = None,
    *,
    unit: str = "word",
    order: int | None = None,
    reordering: bool | None = None,
    data: DataSettings = _NO_DATA,
    source_text: TextOptions | None = None,
    target_text: TextOptions | None = None,
    overwrite: bool = False,
    template: Project | None = None,
    development_set: Sequence[FilePath] = (),
    development_columns: Columns = ANY_COLUMNS,
    protected: Iterable[Path] = (),
    jobs: Jobs = None,
    progress: Progress = ignore_progress,
) -> Trained:
    """Write a project to `output_directory`, with the title and decoding settings of `template`.

    A corpus with no alignment file is aligned first. A failure leaves `output_directory` unchanged.
    `development_set` is the input and the references on which the caller will then tune; the
    project records it with `settings` and `order`. A project that is overwritten keeps its settings
    and edits and, unless there is a `development_set`, its tuned weights. No file of the corpus, of
    `development_set` or of `protected` is replaced.

    A `development_set` of one file is a table, whose `development_columns` are by default those of
    the corpus. The project gets a file for each of the two, and records these.

    `reordering` is whether to learn a lexicalized reordering table. By default, phrase pairs get
    one, unless they overwrite a phrase-based project that has none.

    `data` adds language models, limits the pairs and holds some out. The held-out development set
    is then in the project's `training` record, and the test set is its input and references.

    Each side is tokenized, segmented and truecased as it needs, unless `source_text` or
    `target_text` says otherwise. The project's corpus is then the files of tokens that it writes.

    With the `unit` `character`, the defaults are those of `workbench.training.characters`, and the
    weights are tuned here unless there is a development set.
    """
    source_text, target_text = apply_unit(source_text, unit), apply_unit(target_text, unit)
    directory, data = Path(output_directory).resolve(), data.get_data_settings()
    dev_paths = [Path(path).absolute() for path in development_set]
    if data.holdout and dev_paths:
        raise EspalierError("give either a development set or pairs to hold out (--holdout)")
    trainer = Trainer(corpus_files, directory, data, dev_paths, overwrite, jobs, progress)
    trainer.check_directory(protected)
    trainer.read_corpus(source_text, target_text, development_columns)
    if has_characters := trainer.prepared.has_characters:
        settings, order = settings or CHARACTER_SETTINGS, order or CHARACTER_ORDER
        reordering = bool(reordering)
    if order is None:
        is_text = trainer.prepared.source.processing or trainer.prepared.target.processing
        order = TEXT_ORDER if is_text else DEFAULT_ORDER
    trainer.select_pairs()
    trainer.estimate_language_models(order)
    trainer.choose_settings(settings or get_default_settings, reordering)
    trainer.align_pairs()
    trainer.extract_rules()
    if has_characters:
        trainer.tune_character_model()
    trainer.write_project(template or Project())
    pair_count = len(trainer.corpus) - len(trainer.excluded_indices)
    return Trained(read_project(directory), pair_count, len(trainer.grammar), trainer.notes)
