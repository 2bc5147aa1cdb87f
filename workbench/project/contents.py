"""The contents of a project: its file paths, settings and edits."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from engine.core.errors import EspalierError, InputError
from engine.core.progress import Progress, ignore_progress
from engine.corpus import Corpus, Tree, read_corpus
from engine.extract import PhraseSettings, Settings
from engine.grammar import Edits
from engine.parse.settings import ParsingFields
from engine.search import Parsing
from engine.text import NO_PROCESSING, TextProcessing
from workbench.replay.breakpoints import Breakpoint

_NO_EDITS = Edits()


@dataclass(frozen=True)
class CorpusFiles:
    source: Path
    target: Path
    links: Path | None = None
    reverse_links: bool = False
    sentences: Path | None = None
    """The parsed side as text, for the pairs whose parse failed."""
    source_format: str | None = None
    """`text` or `trees`. None detects the format."""
    target_format: str | None = None
    source_column: str | None = None
    """A number, a header or a language in a table that has both sides. None detects the column."""
    target_column: str | None = None

    def read(self, progress: Progress = ignore_progress) -> Corpus:
        return read_corpus(
            self.source,
            self.target,
            self.links,
            reverse_links=self.reverse_links,
            sentences=self.sentences,
            source_format=self.source_format,
            target_format=self.target_format,
            source_column=self.source_column,
            target_column=self.target_column,
            progress=progress,
        )


@dataclass(frozen=True)
class ModelFiles:
    grammar: Path | None = None
    lm: Path | None = None
    weights: Path | None = None
    dialect: str | None = None
    binarize_trees: str | None = None
    """The binarization of input trees. None selects the one that the grammar records."""
    invert: bool = False
    start: str | None = None
    inverse_lm: Path | None = None
    """The language model for the other direction."""
    transform: str | None = None
    """A binarization scheme that is applied to the whole grammar."""
    parser: Path | None = None
    """The source-language parser: a learned grammar, or a treebank to learn one from."""
    edits: Edits = _NO_EDITS
    inverse_weights: Path | None = None
    """The weights for the other direction, if it has its own."""
    system: Path | None = None
    """Another toolkit's configuration, which says how the other files are read and scored."""
    extra_grammars: tuple[Path, ...] = ()
    """The grammars whose rules are used beside those of `grammar`."""
    extra_lms: tuple[Path, ...] = ()
    """The language models after `lm`. Without a `system`, their features are `lm2`, `lm3`, ..."""
    reordering: Path | None = None
    """A lexicalized reordering table in Moses' format."""
    omitted: tuple[str, ...] = ()
    """The features and settings of `system` that the user has chosen to go without."""
    unknown_labels: Path | None = None
    """The labels of copied words and their probabilities: the `unknown-lhs` of a Moses system."""
    inverse_extra_lms: tuple[Path, ...] = ()
    inverse_reordering: Path | None = None
    plugins: tuple[Path, ...] = ()
    """Python files with feature functions and decoders. Loading the model runs them."""
    source_text: TextProcessing = NO_PROCESSING
    """How input becomes tokens in the current direction."""
    target_text: TextProcessing = NO_PROCESSING

    @property
    def grammars(self) -> list[Path]:
        return [self.grammar, *self.extra_grammars] if self.grammar else []

    @property
    def lms(self) -> list[Path]:
        return [self.lm, *self.extra_lms] if self.lm else []

    @property
    def has_rules(self) -> bool:
        """A system may have no grammar but those that its inputs name."""
        return bool(self.grammar or self.system)

    @property
    def has_own_weights(self) -> bool:
        return bool(self.weights or self.system)

    def list_paths(self) -> list[Path]:
        """Return every file that is read to translate in the current direction."""
        return _list_paths(self, lambda field_name: not field_name.startswith("inverse_"))

    def with_plugins(self, paths: Iterable[Path]) -> ModelFiles:
        """Return this model with the plugins at `paths` after its own, each only once."""
        plugins = {path.resolve(): None for path in (*self.plugins, *paths)}
        return replace(self, plugins=tuple(plugins))

    def with_grammars(self, paths: Sequence[Path]) -> ModelFiles:
        """Return the model of the grammars at `paths`, with what can serve any grammar.

        In a system, they replace its tables, as a filtered table does.
        """
        files = ModelFiles(
            lm=self.lm,
            extra_lms=self.extra_lms,
            weights=self.weights,
            parser=self.parser,
            plugins=self.plugins,
            source_text=self.source_text,
            target_text=self.target_text,
        )
        files = replace(self, transform=None) if self.system else files
        edits = Edits(self.edits.weights)
        return replace(files, grammar=paths[0], extra_grammars=tuple(paths[1:]), edits=edits)

    def resolve_paths(self) -> ModelFiles:
        return _map_paths(self, Path.resolve)

    def inverted(self) -> ModelFiles:
        """Return this model for the other direction, with that direction's LM and weights."""
        inverse = replace(self, invert=not self.invert, edits=self.edits.inverted())
        if self.inverse_weights:
            inverse = replace(inverse, weights=self.inverse_weights, inverse_weights=self.weights)
        return replace(
            inverse,
            lm=self.inverse_lm,
            inverse_lm=self.lm,
            extra_lms=self.inverse_extra_lms,
            inverse_extra_lms=self.extra_lms,
            reordering=self.inverse_reordering,
            inverse_reordering=self.reordering,
            source_text=self.target_text,
            target_text=self.source_text,
        )


@dataclass(frozen=True)
class Decoding(ParsingFields):
    """A project's input, references and search settings. None selects the default."""

    input: Path | None = None
    references: Path | None = None
    decoder: str | None = None
    beam: int | None = None
    reference_format: str | None = field(default=None, kw_only=True)
    """`text` or `trees`. None detects the format."""

    def inverted(self) -> Decoding:
        """Return these settings for the other direction, whose input is the references."""
        return replace(
            self,
            input=self.references,
            references=self.input,
            input_format=self.reference_format,
            reference_format=self.input_format,
            decoder=None,
        )

    def with_files_of(self, other: Decoding) -> Decoding:
        """Return these settings with the input and the references of `other`."""
        return replace(
            self,
            input=other.input,
            references=other.references,
            input_format=other.input_format,
            reference_format=other.reference_format,
        )

    def with_search(self, decoder: str | None, beam: int | None) -> Decoding:
        """Return these settings with `decoder` and `beam`, where they are not None.

        The stored beam is dropped if `decoder` differs from the stored decoder.
        """
        reuses_beam = beam is None and (decoder is None or self.decoder in (None, decoder))
        return replace(
            self, decoder=decoder or self.decoder, beam=self.beam if reuses_beam else beam
        )

    @property
    def parsing(self) -> Parsing:
        """The validated settings for building an input's forest."""
        names = (shared_field.name for shared_field in fields(ParsingFields))
        return Parsing(**{name: getattr(self, name) for name in names})


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    """Which pairs of a corpus training uses, and its further language models."""

    lm_texts: tuple[Path, ...] = ()
    """Target-language texts. A further language model is estimated from each."""
    lms: tuple[Path, ...] = ()
    """Existing language models, whose features follow those of `lm_texts`."""
    holdout: int = 0
    """The number of pairs in each of the development and test sets that are set aside."""
    max_sentence_length: int | None = None
    """The maximum number of tokens on a side. 0 is no limit, and None selects the default."""
    max_length_ratio: float | None = None
    """The maximum ratio of a pair's lengths, relative to the median. 0 and None are as above."""

    def __post_init__(self) -> None:
        for name in "holdout", "max_sentence_length":
            if (value := getattr(self, name) or 0) < 0:
                raise EspalierError(f"{name} must be at least 0, got {value}")
        if (ratio := self.max_length_ratio) and not 1 <= ratio < math.inf:
            raise EspalierError(f"max_length_ratio must be 0 or at least 1, got {ratio}")

    def get_data_settings(self) -> DataSettings:
        """Return a copy without the fields of a subclass, and with absolute paths."""
        values = {shared.name: getattr(self, shared.name) for shared in fields(DataSettings)}
        for name in "lm_texts", "lms":
            values[name] = tuple(Path(path).absolute() for path in values[name])
        return DataSettings(**values)


@dataclass(frozen=True)
class Training(DataSettings):
    """How the model was trained from the corpus, so that training can be repeated."""

    settings: Settings
    order: int
    """The order of the language model."""
    dev_source: Path | None = None
    """The development set on which the weights were then tuned."""
    dev_references: tuple[Path, ...] = ()
    reordering: bool = False
    """Whether a lexicalized reordering table was learned."""

    def get_reordering_choice(self) -> bool | None:
        """Return `reordering`, or None if the extraction method offered no choice."""
        return self.reordering if self.settings.method == PhraseSettings.method else None


@dataclass(frozen=True)
class About:
    title: str = ""
    notes: str = ""


@dataclass(frozen=True)
class Debugger:
    """The saved state of the Decode view."""

    sentence: int | None = None
    """The number of the input sentence, from 1."""
    typed_input: str | None = None
    """A sentence or tree that the user entered instead of an input sentence."""
    forced_target: str | None = None
    """The target sentence for forced decoding."""
    whole_search: bool = False
    window: int = 0
    event: int = 0
    breakpoints: tuple[Breakpoint, ...] = ()
    trees: tuple[Tree, ...] = ()
    """Corrected trees. Each applies to any input that has its words."""


@dataclass(frozen=True)
class Project:
    """A project, with one field per table of its file. Paths are relative only in the file."""

    about: About = field(default_factory=About)
    corpus: CorpusFiles | None = None
    model: ModelFiles = field(default_factory=ModelFiles)
    decode: Decoding = field(default_factory=Decoding)
    debugger: Debugger = field(default_factory=Debugger)
    training: Training | None = None

    def get_paths(self) -> set[Path]:
        return {path for section in vars(self).values() if section for path in _list_paths(section)}

    def find_missing_paths(self) -> list[Path]:
        return sorted(path for path in self.get_paths() if not path.exists())

    def relocate_file(self, old_path: Path, new_path: Path) -> Project:
        """Return this project with `old_path` replaced by `new_path`.

        Other missing files are relocated too, if they exist at the same relative paths.
        """
        candidates = {
            path: Path(os.path.normpath(new_path.parent / os.path.relpath(path, old_path.parent)))
            for path in self.find_missing_paths()
        }
        return self.replace_paths(
            {path: candidate for path, candidate in candidates.items() if candidate.exists()}
            | {old_path: new_path}
        )

    def locate_missing_files(self, path: Path) -> Project:
        """Return this project with its missing files replaced by `path` or by files in it.

        A file must have the missing one's name, with or without `.gz`.
        """
        project = self
        for new_path in sorted(path.iterdir()) if path.is_dir() else [path]:
            name = new_path.name.removesuffix(".gz")
            missing_paths = project.find_missing_paths() if new_path.is_file() else []
            matches = (old for old in missing_paths if old.name.removesuffix(".gz") == name)
            if old_path := next(matches, None):
                project = project.relocate_file(old_path, new_path.resolve())
        if project == self:
            cause = "the file does not exist, or the project has no missing file with this name"
            raise InputError(path, None, cause)
        return project

    def replace_paths(self, new_paths: Mapping[Path, Path | None]) -> Project:
        """Return this project with each path that is a key of `new_paths` replaced by its value."""
        sections = {
            name: _map_paths(section, lambda path: new_paths.get(path, path))
            for name, section in vars(self).items()
            if section
        }
        return Project(**sections)


def _list_paths(section: object, includes_field: Callable[[str], bool] = bool) -> list[Path]:
    """Return the paths in the fields of the dataclass `section`, in the order of the fields."""
    values = (value for name, value in vars(section).items() if includes_field(name))
    values = (_list_paths(item) if isinstance(item, TextProcessing) else item for item in values)
    groups = (value if isinstance(value, tuple | list) else (value,) for value in values)
    return [item for group in groups for item in group if isinstance(item, Path)]


def _map_paths[Section](section: Section, convert: Callable[[Path], Path | None]) -> Section:
    """Return `section` with `convert` applied to its paths. A tuple drops a result of None."""
    values: dict[str, Any] = {}
    for name, value in vars(section).items():
        if isinstance(value, Path):
            values[name] = convert(value)
        elif isinstance(value, TextProcessing):
            values[name] = _map_paths(value, convert)
        elif isinstance(value, tuple) and any(isinstance(item, Path) for item in value):
            values[name] = tuple(filter(None, map(convert, value)))
    return replace(section, **values)  # type: ignore[type-var]
