"""A system's output for a test set, from a file or from a run of an experiment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import FilePath, FileVersion
from engine.corpus.detection import FormatHint
from engine.corpus.readers import AS_TEXT, Records, get_common_length, read_records
from engine.search import Translator
from engine.text import TextOptions, detect_processing
from workbench.analysis.diagnosis import Diagnosis
from workbench.evaluation import list_sentences, read_reference_records
from workbench.experiments import Experiment
from workbench.project import Project


@dataclass(frozen=True)
class SystemOutput:
    """`sources` and `references` are each empty, or parallel to `texts`."""

    texts: Sequence[str]
    references: Sequence[str] = ()
    sources: Sequence[str] = ()
    name: str = "output"
    diagnoses: Mapping[int, Diagnosis | None] = field(default_factory=dict)
    """The diagnoses that are known, by sentence index."""

    @staticmethod
    def from_run(experiment: Experiment, run_index: int, name: str) -> SystemOutput:
        sentences = experiment.sentences
        references = [item.reference for item in sentences if item.reference is not None]
        sources = [sentence.words for sentence in sentences]
        return SystemOutput(experiment.runs[run_index].texts, references, sources, name)


def read_outputs(
    paths: Sequence[FilePath],
    reference_path: FilePath,
    sources: Records | None = None,
    reference_format: str | None = None,
) -> list[SystemOutput]:
    """Read the output files in `paths`. Raise `InputError` unless all files are parallel."""
    files = [read_records(path, AS_TEXT) for path in paths]
    references = read_reference_records(reference_path, files[0], reference_format)
    count = get_common_length([*files, references, *([] if sources is None else [sources])])
    if not len(references):
        raise InputError(reference_path, None, "the file contains no references")
    reference_texts = list_sentences(references, count)
    source_texts = [] if sources is None else list_sentences(sources, count)
    return [
        SystemOutput(list_sentences(file, count), reference_texts, source_texts, str(file.path))
        for file in files
    ]


def tokenize_outputs(
    outputs: Sequence[SystemOutput], translator: Translator | None = None
) -> list[SystemOutput]:
    """Return `outputs` and their shared references as tokens, if they are ordinary text.

    The processing is that of `translator`, or else the tokenization that the references need.
    """
    references = outputs[0].references
    if translator and translator.codec and translator.codec.target:
        processing = translator.codec.target
    else:
        processing = detect_processing(references, TextOptions(casing="keep"))
    references = list(map(processing.prepare_line, references))
    return [
        replace(item, texts=list(map(processing.prepare_line, item.texts)), references=references)
        for item in outputs
    ]


def get_training_target(project: Project) -> tuple[Path, str | None] | None:
    """Return the path and the format of the corpus side that `project` translates into."""
    if (corpus := project.corpus) is None or corpus.source == corpus.target:
        return None
    sides = (corpus.target, corpus.target_format), (corpus.source, corpus.source_format)
    path, text_format = sides[project.model.invert]
    return (path, text_format) if path.is_file() else None


def count_words(path: Path, text_format: str | None = None) -> Counter[str]:
    """Return the frequency of each word in the sentences or trees of `path`."""
    return _count_words(FileVersion.read(path), text_format)


@lru_cache(maxsize=1)
def _count_words(version: FileVersion, text_format: str | None) -> Counter[str]:
    file = read_records(version.path, FormatHint(text_format, "target"))
    return Counter(word for index in range(len(file)) for word in file.get_words(index))
