"""The language models of a trained project: the target side's, and the further ones."""

from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from statistics import fmean

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.core.progress import Progress
from engine.corpus import read_sentences
from engine.corpus.detection import AmbiguousFormat
from engine.lm import estimate, read_language_model
from engine.lm.kneser_ney import Estimate, ReservedWord
from workbench.project import DataSettings
from workbench.project.file_detection import detect_file_kind
from workbench.reporting import diagnostics
from workbench.reporting.formatting import format_count
from workbench.training.holdout import compute_duplicate_key

type Sentences = Sequence[Sequence[str]]

_SAMPLED_SENTENCE_COUNT = 1000
_MIN_KNOWN_FRACTION = 0.5


def estimate_language_model(
    sentences: Sentences, path: FilePath, order: int, progress: Progress
) -> Estimate:
    """Estimate a language model of `order` from `sentences`, reporting errors against `path`."""
    progress("Estimating the language model", 0, 0)
    if not any(sentences):
        raise InputError(path, None, "the corpus has no words to estimate a language model from")
    try:
        return estimate(sentences, order)
    except ReservedWord as error:
        raise InputError(path, error.sentence + 1, error.cause) from None


def estimate_without_lines(
    sentences: Sentences, omitted: Container[int], path: FilePath, order: int, progress: Progress
) -> Estimate:
    """Estimate a model from the `sentences` of `path` whose indices are not in `omitted`."""
    indices = [index for index in range(len(sentences)) if index not in omitted]
    try:
        return estimate_language_model([sentences[i] for i in indices], path, order, progress)
    except InputError as error:
        raise InputError(path, error.line and indices[error.line - 1] + 1, error.cause) from None


def list_estimated_names(data: DataSettings) -> list[str]:
    """Return the name of the model that training writes for each of `data.lm_texts`."""
    return [f"lm{index + 2}.arpa" for index in range(len(data.lm_texts))]


def list_extra_lms(data: DataSettings, directory: Path) -> tuple[Path, ...]:
    """Return the further models of a project in `directory`, in the order of their weights."""
    return (*(directory / name for name in list_estimated_names(data)), *data.lms)


def estimate_extra_lms(
    data: DataSettings,
    order: int,
    targets: Sentences,
    process_target: Callable[[Sentences], Sentences],
    reference_keys: Container[str],
    progress: Progress,
    notes: list[str],
    on_text: Callable[[Iterable[Sequence[str]]], object] = lambda _: None,
) -> list[Estimate]:
    """Return a model for each of `data.lm_texts`, and check that `data.lms` can be loaded.

    `process_target` prepares text as the corpus's `targets` were prepared. Lines with
    `reference_keys` are held-out references, and are left out. `on_text` receives the other
    lines of each text.
    """
    models = []
    for number, path in enumerate(data.lm_texts, 2):
        lines = _read_monolingual_text(path)
        blank_lines = {index for index, words in enumerate(lines) if not words}
        leaked_lines = {
            index
            for index, words in enumerate(lines if reference_keys else ())
            if compute_duplicate_key(words) in reference_keys
        }
        omitted, sentences = blank_lines | leaked_lines, process_target(lines)
        models.append(model := estimate_without_lines(sentences, omitted, path, order, progress))
        on_text(words for index, words in enumerate(sentences) if index not in omitted)
        note = f"lm{number} is from {format_count(len(lines) - len(omitted), 'line')} of {path}"
        if leaked_lines:
            note += f", without {len(leaked_lines):,} that equal a held-out reference"
        notes += [note, *(f"lm{number}: {text}" for text in diagnostics.check_estimate(model))]
        notes += _check_vocabulary({word for words in sentences for word in words}, targets, path)
    for number, path in enumerate(data.lms, 2 + len(models)):
        progress("Reading the language model", 0, 0)
        notes += [
            f"lm{number} is {path}",
            *_check_vocabulary(read_language_model(path), targets, path),
        ]
    return models


def _read_monolingual_text(path: Path) -> list[tuple[str, ...]]:
    if path.is_file() and detect_file_kind(path) == "lm":
        raise InputError(path, None, "the file is a language model; give it as one (--lm)")
    try:
        return read_sentences(path)
    except AmbiguousFormat:
        return read_sentences(path, "text")


def _check_vocabulary(vocabulary: Container[str], targets: Sentences, path: Path) -> list[str]:
    sample = targets[:: len(targets) // _SAMPLED_SENTENCE_COUNT + 1]
    known_fraction = fmean([word in vocabulary for words in sample for word in words] or [1])
    if known_fraction >= _MIN_KNOWN_FRACTION:
        return []
    return [
        f"{path} has only {known_fraction:.0%} of the target side's tokens; is it in the target "
        "language, and tokenized in the same way?"
    ]
