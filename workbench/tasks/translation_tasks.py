"""Worker tasks that read an input file, translate it, and store and export the translations."""

import time
from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import EspalierError, InputError
from engine.core.files import find_unused_path, split_words
from engine.core.progress import Progress
from engine.corpus.detection import FormatHint, Lexicon
from engine.corpus.readers import RecordInput, Records, read_inputs
from engine.corpus.segments import has_markup, parse_segment
from engine.corpus.tree import get_input_words
from engine.search.text_codec import TextCodec
from engine.search.translator import Input
from workbench.analysis import storage
from workbench.analysis.incremental import find_affected_sentences, get_grammar_signature
from workbench.analysis.translated_file import PackedOutcomes, TranslatedFile, compute_fingerprint
from workbench.batch import write_translations
from workbench.evaluation import read_references
from workbench.experiments.model_record import ModelRecord
from workbench.experiments.storage import TRANSLATIONS_FILE_NAME
from workbench.model import load_grammar
from workbench.project import Decoding, ModelFiles, Project
from workbench.reporting import diagnostics
from workbench.reporting.formatting import format_count
from workbench.translation.file_translator import FileTranslator, OutputRequest
from workbench.translation.inputs import locate_grammars, read_sources


class InputEntry(NamedTuple):
    """An input. A tree stays text until a grammar says which labels to keep whole."""

    sentence: str
    """The words of the input, or an empty string for a failed parse."""
    text: str


def load_input(
    settings: Decoding, model: ModelFiles, *, progress: Progress
) -> tuple[list[InputEntry], list[str]]:
    """Return the inputs and the references that `settings` names."""
    assert settings.input
    grammar = load_grammar(model) if model.grammar else None
    lexicon = Lexicon() if grammar is None else Lexicon(grammar.names, grammar.has_label)
    progress("Reading the input", 0, 0)
    file = read_inputs(settings.input, FormatHint(settings.input_format, "input", lexicon))
    sources: Iterable[Input | RecordInput] = file.iter_inputs(lexicon.words)
    references = _read_references(settings, None, lexicon.words)
    if grammar is not None:
        codec = TextCodec(grammar, model.source_text, model.target_text)
        sources = (codec.encode_source(x) if isinstance(x, tuple) else x for x in sources)
        references = codec.encode_references(references)
    return _list_inputs(file, sources, model), references


def _list_inputs(
    file: Records, sources: Iterable[Input | RecordInput], model: ModelFiles
) -> list[InputEntry]:
    if not len(file):
        raise InputError(file.path, None, "the file contains no trees or sentences")
    entries = []
    for index, source in enumerate(sources):
        text = locate_grammars(file, index, model)
        words = split_words(parse_segment(text)[0]) if has_markup(text) else get_input_words(source)
        entries.append(InputEntry(" ".join(words), text))
    return entries


def _read_references(
    settings: Decoding, inputs: Records | None, words: Container[str]
) -> list[str]:
    if not settings.references:
        return []
    return read_references(settings.references, inputs, words, settings.reference_format)


def translate_file(
    project: Project,
    request: OutputRequest,
    previous: TranslatedFile | None = None,
    *,
    progress: Progress,
) -> TranslatedFile:
    """Translate the input of `project`, reusing the results of `previous` that cannot change."""
    settings = project.decode
    assert settings.input
    fingerprint = compute_fingerprint(project)
    file_translator = FileTranslator(project, request, progress=progress)
    translator = file_translator.translator
    progress("Reading the input", 0, 0)
    file, sources = read_sources(settings.input, translator, project)
    inputs = _list_inputs(file, sources, project.model)
    run = TranslatedFile(
        f"{datetime.now():%Y-%m-%d %H:%M}",
        settings,
        request,
        ModelRecord(translator.weights, project.model.edits),
        fingerprint,
        [entry.sentence for entry in inputs],
        [entry.text for entry in inputs],
        translator.read_targets(_read_references(settings, file, translator.original.names)),
        PackedOutcomes(()),
        0.0,
        grammar_signature=get_grammar_signature(translator.grammar),
    )
    indices = find_affected_sentences(run, previous)
    start_time = time.perf_counter()
    new_outcomes = file_translator.translate([sources[index] for index in indices])
    outcomes = dict(zip(indices, new_outcomes, strict=True))
    run = replace(run, seconds=time.perf_counter() - start_time)
    if previous is None or len(indices) == len(sources):
        warnings = file_translator.list_warnings()
        return replace(run, outcomes=PackedOutcomes(outcomes.values()), warnings=warnings)
    merged = (outcomes.get(index) or previous.outcomes[index] for index in range(len(sources)))
    diagnoses = {index: item for index, item in previous.diagnoses.items() if index not in outcomes}
    note = f"the edits apply to {len(indices):,} of {format_count(len(sources), 'sentence')}"
    return replace(run, outcomes=PackedOutcomes(merged), warnings=[note], diagnoses=diagnoses)


def store_translations(
    translations: storage.StoredTranslations, directory: Path, *, progress: Progress
) -> None:
    storage.write_translations(translations, directory)


def back_up_translations(directory: Path, *, progress: Progress) -> list[str]:
    """Rename the translations stored in `directory`, and return a note if there are any."""
    if not (path := directory / TRANSLATIONS_FILE_NAME).is_file():
        return []
    backup = path.rename(find_unused_path(path.with_suffix(".previous.json")))
    return [f"the translations and the baseline of the previous input are now in {backup}"]


def load_translations(directory: Path, *, progress: Progress) -> storage.StoredTranslations:
    return storage.read_translations(directory)


def export_translations(
    run: TranslatedFile,
    project: Project | None,
    path: Path,
    output_format: str,
    *,
    progress: Progress,
) -> list[str]:
    """Write `run` to `path`. `project` has the model of `run`, or is None if that is gone."""
    outcomes = run.outcomes
    if output_format == "jsonl":  # A run omits derivations, which are slower than the search.
        if project:
            project = replace(project, decode=replace(project.decode, references=None))
            request = replace(run.request, steps=True)
            outcomes = translate_file(project, request, progress=progress).outcomes
        if not project or outcomes.texts != run.outcomes.texts:
            raise EspalierError("the files have changed since this run; translate them again")
    max_count = 1 if output_format in ("text", "tree") else None
    selected = (item._replace(translations=item.translations[:max_count]) for item in outcomes)
    problems = write_translations(selected, path, output_format)
    message = f"Wrote the translations of {len(outcomes):,} sentences to {path}"
    return [message, *diagnostics.describe_skipped(problems, "sentence", "left empty")]
