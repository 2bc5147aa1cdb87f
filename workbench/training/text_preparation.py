"""Preparing the sides of a corpus for training: tokenizing, segmenting and truecasing."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine.core.errors import EspalierError
from engine.core.files import split_tokens, write_lines
from engine.core.progress import Progress, ignore_progress
from engine.corpus import Corpus
from engine.corpus.detection import TEXT
from engine.text import NO_PROCESSING, TextOptions, TextProcessing, detect_processing
from engine.text.casing import Truecaser, learn_truecaser, read_truecaser, write_truecaser
from workbench.project import FILE_NAME, CorpusFiles, read_project

ROLES = "source", "target"
TEXT_FILES = tuple(f"{role}.{suffix}" for role in ROLES for suffix in ("tokens", "truecase"))


@dataclass(frozen=True)
class PreparedSide:
    """The processing of one side of a corpus, with its truecase model still in memory."""

    role: str
    processing: TextProcessing = NO_PROCESSING
    truecaser: Truecaser | None = None
    sentences: Sequence[Sequence[str]] | None = None
    """The tokens, or None if the corpus's file already has them."""

    def tokenize_lines(self, lines: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
        """Return the tokens of further `lines` in this language, which are split at spaces."""
        if not (processing := self.processing):
            return lines
        split_lines = (processing.split_text(" ".join(words)) for words in lines)
        return [processing.apply_casing(tokens, self.truecaser) for tokens in split_lines]

    def get_tokens_path(self, directory: Path) -> Path | None:
        return None if self.sentences is None else directory / f"{self.role}.tokens"

    def get_processing(self, directory: Path) -> TextProcessing:
        """Return the record for a project in `directory`."""
        path = None if self.truecaser is None else directory / f"{self.role}.truecase"
        return replace(self.processing, truecase_model=path) if self.processing else NO_PROCESSING

    def list_outputs(self, directory: Path) -> list[Path]:
        paths = self.get_tokens_path(directory), self.get_processing(directory).truecase_model
        return [path for path in paths if path]

    def write_files(self, directory: Path) -> None:
        if path := self.get_tokens_path(directory):
            write_lines(path, map(" ".join, self.sentences or ()))
        if path := self.get_processing(directory).truecase_model:
            write_truecaser(self.truecaser or {}, path)


@dataclass(frozen=True)
class PreparedCorpus:
    corpus: Corpus
    source: PreparedSide
    target: PreparedSide

    @property
    def has_characters(self) -> bool:
        return self.source.processing.is_characters and self.target.processing.is_characters

    def list_outputs(self, directory: Path) -> list[Path]:
        return self.source.list_outputs(directory) + self.target.list_outputs(directory)

    def list_notes(self) -> list[str]:
        return [
            f"the {side.role} text was {side.processing.describe()}"
            for side in (self.source, self.target)
            if side.processing
        ]

    def restore_text(self, original: Corpus) -> Corpus:
        """Return `original` with ordinary text on each side whose file already had tokens."""
        for side in self.source, self.target:
            if side.processing and side.sentences is None:
                sentences = (getattr(pair, side.role) for pair in original.source_to_target_pairs)
                texts = map(side.processing.detokenize, sentences)
                original = _replace_side(original, side.role, map(split_tokens, texts))
        return original

    def relocate_files(self, files: CorpusFiles, directory: Path) -> CorpusFiles:
        """Return `files` with the files of tokens that a project in `directory` will have."""
        source, target = (side.get_tokens_path(directory) for side in (self.source, self.target))
        if source and target:
            files = CorpusFiles(source, target, files.links, files.reverse_links)
        if source:
            files = replace(files, source=source, source_format=TEXT)
        return replace(files, target=target, target_format=TEXT) if target else files


def prepare_corpus(
    corpus: Corpus,
    files: CorpusFiles,
    source_options: TextOptions | None = None,
    target_options: TextOptions | None = None,
    progress: Progress = ignore_progress,
) -> PreparedCorpus:
    """Process each side of `corpus`, which was read from `files`, as it needs.

    A side with trees or alignments keeps its tokens. The tokens that an earlier training wrote keep
    that project's processing.
    """
    pairs, sides = corpus.source_to_target_pairs, []
    for role, options in zip(ROLES, (source_options, target_options), strict=True):
        options = options or TextOptions()
        has_trees = corpus.has_trees and corpus.inverted == (role == "target")
        if side := _find_prepared_side(getattr(files, role), role):
            _check_unchanged(side, options)
        elif has_trees or files.links:
            _check_keeps_tokens(role, options, has_trees)
            options = replace(options, tokenizer="none")
        if side is None:
            progress(f"Preparing the {role} text", 0, 0)
            side = _prepare_side(role, (getattr(pair, role) for pair in pairs), options)
        sides.append(side)
    for side in sides:
        if side.sentences is not None:
            corpus = _replace_side(corpus, side.role, side.sentences)
    if files.source == files.target and not corpus.has_trees and any(s.sentences for s in sides):
        # The file of both sides is replaced by one file for each.
        sides = [replace(s, sentences=[getattr(pair, s.role) for pair in corpus]) for s in sides]
    return PreparedCorpus(corpus, *sides)


def _replace_side(corpus: Corpus, role: str, sentences: Iterable[Sequence[str]]) -> Corpus:
    is_first = (role == "source") != corpus.inverted
    pairs = [
        replace(pair, source=tuple(words)) if is_first else replace(pair, target=tuple(words))
        for pair, words in zip(corpus, sentences, strict=True)
    ]
    return replace(corpus, pairs=pairs)


def _prepare_side(
    role: str, sentences: Iterable[Sequence[str]], options: TextOptions
) -> PreparedSide:
    lines = list(map(" ".join, sentences))
    if not (processing := detect_processing(lines, options)):
        return PreparedSide(role)
    split_lines = list(map(processing.split_text, lines))
    truecaser = learn_truecaser(split_lines) if processing.casing == "truecase" else None
    tokens = [tuple(processing.apply_casing(line, truecaser)) for line in split_lines]
    return PreparedSide(role, processing, truecaser, tokens)


def _find_prepared_side(path: Path, role: str) -> PreparedSide | None:
    """Return the processing that produced `path`, if that is a project's file of tokens."""
    path = Path(path)
    if path.suffix != ".tokens" or path.stem not in ROLES:
        return None
    with suppress(EspalierError):
        model = read_project(path.with_name(FILE_NAME)).model
        is_source = (path.stem == "source") != model.invert
        if processing := model.source_text if is_source else model.target_text:
            model_path = processing.truecase_model
            truecaser = read_truecaser(model_path) if model_path else None
            return PreparedSide(role, processing, truecaser)
    return None


def _check_unchanged(side: PreparedSide, options: TextOptions) -> None:
    for name, value in vars(options).items():
        if value and value != getattr(side.processing, name):
            raise EspalierError(
                f"the {side.role} text is already {side.processing.describe()}; to change its "
                f"{name} to {value}, train from the original files"
            )


def _check_keeps_tokens(role: str, options: TextOptions, has_trees: bool) -> None:
    if options.tokenizer not in (None, "none"):
        raise EspalierError(
            f"the {role} side has {'trees' if has_trees else 'alignments'}, which fix its tokens, "
            f"so its tokenizer must be none, got {options.tokenizer}"
        )
    if has_trees and options.casing not in (None, "keep"):
        raise EspalierError(
            f"the {role} side has trees, so its casing must be keep, got {options.casing}"
        )
