"""Worker tasks that analyze outputs, diagnose their sentences and export the analysis."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.core.files import split_tokens
from engine.core.progress import Progress
from engine.corpus.detection import FormatHint
from engine.corpus.readers import read_records
from engine.search import Parsing, Translator
from workbench.analysis import (
    Analysis,
    Diagnosis,
    SystemOutput,
    analyze,
    diagnose_sentence,
    read_outputs,
    write_analysis,
)
from workbench.analysis.outputs import count_words, tokenize_outputs
from workbench.analysis.translated_file import compute_fingerprint
from workbench.model import load_translator
from workbench.project import Decoding, ModelFiles, Project

_BATCH_SECONDS = 0.4
"""Diagnosis returns after this time, so that other jobs of the worker do not wait for all of it."""


class DiagnosisRequest(NamedTuple):
    sentence_index: int
    source: str
    input_text: str
    output: str
    reference: str | None


def analyze_outputs(
    output: SystemOutput,
    baseline: SystemOutput | None,
    training_target: tuple[Path, str | None] | None,
    *,
    progress: Progress,
) -> Analysis:
    progress("Scoring", 0, 0)
    frequencies = None
    with suppress(EspalierError):  # The summary then says that it counts the references.
        frequencies = count_words(*training_target) if training_target else None
    return analyze(output, baseline, training_frequencies=frequencies)


def read_output_files(
    paths: Sequence[Path], files: Decoding, *, progress: Progress
) -> list[SystemOutput]:
    """Read the outputs in `paths`, with the references and the optional input of `files`."""
    assert files.references
    hint = FormatHint(files.input_format, "input")
    sources = read_records(files.input, hint) if files.input else None
    return tokenize_outputs(read_outputs(paths, files.references, sources, files.reference_format))


def diagnose_sentences(
    project: Project,
    requests: Sequence[DiagnosisRequest],
    done_count: int,
    total_count: int,
    *,
    progress: Progress,
) -> dict[int, Diagnosis | None]:
    """Return the diagnoses of as many of `requests` as fit in one batch, by sentence index."""
    progress("Finding causes", done_count, total_count)
    settings, corrections = project.decode, {tree.words: tree for tree in project.debugger.trees}
    translator = _load_translator(project.model, settings.parsing, compute_fingerprint(project))
    deadline, diagnoses = time.monotonic() + _BATCH_SECONDS, {}
    for index, words, text, output, reference in requests:
        source = corrections.get(tuple(split_tokens(words)), text) if words else None
        diagnoses[index] = diagnose_sentence(
            translator, source, output, reference, settings.decoder, settings.beam
        )
        if time.monotonic() > deadline:
            break
    if done_count + len(diagnoses) == total_count:
        _load_translator.cache_clear()
    return diagnoses


@lru_cache(maxsize=1)
def _load_translator(files: ModelFiles, parsing: Parsing, fingerprint: str) -> Translator:
    return load_translator(files, parsing=parsing)


def export_analysis(
    analysis: Analysis,
    sentence_indices: Sequence[int],
    path: Path,
    output_format: str,
    *,
    progress: Progress,
) -> list[str]:
    sentences = [analysis.sentences[index] for index in sentence_indices]
    write_analysis(analysis, path, output_format, sentences)
    return [f"Wrote the analysis of {len(sentences):,} sentences to {path}"]
