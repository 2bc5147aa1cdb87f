"""Which phrase pairs a grammar has for a test set, and why it lacks others (DeNeefe et al. 2007).

A grammar *has* the words of each of its phrasal rules, without their syntax. A pair is *relevant*
if its source occurs in the test set.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.core.errors import EspalierError, SentenceError
from engine.core.files import FilePath
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.core.record_keys import RecordKeys
from engine.corpus import Corpus, Tree
from engine.corpus.detection import FormatHint
from engine.corpus.readers import read_inputs
from engine.corpus.tree import get_input_words
from engine.extract import GhkmSettings, Settings, SpmtSettings, extract_rules
from engine.extract.origins import find_origin
from engine.extract.phrase_sets import PhraseIndex
from engine.extract.reasons import Cause, Reason, explain
from engine.extract.settings import HieroSettings, PhraseSettings
from engine.extract.spans import Span
from engine.grammar import Grammar, Rule
from engine.lm import read_language_model, write_arpa
from engine.search import Translator
from workbench.batch import translate_all
from workbench.evaluation import compute_bleu_score, read_references
from workbench.project import Decoding, ModelFiles
from workbench.reporting.records import write_records
from workbench.reporting.tables import TextTable, format_percent, write_report
from workbench.training.language_models import estimate_language_model

DEFAULT_SYSTEMS = (
    *("ghkm-1", "ghkm-2", "ghkm-3", "ghkm-4", "ghkm-4+spmt"),
    *("ghkm-4+spmt+left", "ghkm-4+spmt+right", "ghkm-4+spmt+head"),
)
CAUSES = tuple(cause for cause in Cause if cause not in (Cause.BLOCKED, Cause.NO_LINK))
"""The causes that can apply to a phrase pair."""

_match_system_name = re.compile(
    r"(?:ghkm-([1-9])(\+spmt)?|spmt)(\+all)?(?:\+(left|right|head))?"
).fullmatch
_MAX_VARIABLES, _MAX_WORDS = 4, 10


def parse_system_name(name: str, max_length: int = PhraseSettings.max_length) -> Settings:
    """Return the extraction settings of the system `name`, with no pruning.

    GHKM rules have at most 4 variables and 10 words, as SPMT rules do.

    >>> parse_system_name("ghkm-3+spmt+right").compose
    3
    """
    if name in ("phrases", "hiero"):
        return (
            PhraseSettings(max_length, keep=None) if name == "phrases" else HieroSettings(keep=None)
        )
    if not (match := _match_system_name(name)):
        syntax = "phrases, hiero, spmt or ghkm-N, the last perhaps with +spmt"
        raise EspalierError(
            f"a system name must be {syntax}, then +all, then +left, +right or +head; got {name!r}"
        )
    compose, spmt, attach, direction = match.groups()
    settings_class = GhkmSettings if compose and not spmt else SpmtSettings
    limits = (int(compose or 0), direction or "none", _MAX_VARIABLES, _MAX_WORDS)
    settings = settings_class(*limits, keep=None, attach="all" if attach else "highest")
    return (
        replace(settings, max_length=max_length) if isinstance(settings, SpmtSettings) else settings
    )


class MissingPhrase(NamedTuple):
    """A phrase pair of the phrase-based 1-best output, at its first occurrence in the corpus."""

    rule: Rule
    uses: int
    pair: int
    source: Span
    target: Span
    reason: Reason

    @property
    def texts(self) -> list[str]:
        return [" ".join(side.words) for side in self.rule.sides]


class System(NamedTuple):
    name: str
    rules: int
    relevant: int
    shared: int
    """The number of relevant phrase pairs that the baseline also has."""
    baseline_only: int
    missing: list[MissingPhrase]
    bleu: float | None

    @property
    def causes(self) -> Counter[Cause | None]:
        return Counter(phrase.reason.cause for phrase in self.missing)


_SYSTEM_KEYS = RecordKeys(
    System, "name", "rules", "relevant", "shared", "baseline_only", "missing", "bleu"
)


@dataclass(frozen=True)
class Coverage:
    systems: list[System]
    """The results of each system, with the baseline first."""
    used: int
    """The number of distinct phrase pairs in the phrase-based 1-best translations."""

    def table(self) -> TextTable:
        rows = [
            (
                system.name,
                *(f"{count:,}" for count in (system.rules, system.shared, system.baseline_only)),
                f"{system.relevant - system.shared:,}",
                f"{len(system.missing):,}",
                format_percent(len(system.missing), self.used),
                "–" if system.bleu is None else f"{system.bleu:.2f}",
            )
            for system in self.systems
        ]
        overlap_titles = ("Both", f"Only {self.systems[0].name}", "Only this")
        return TextTable(
            ("System", "Rules", *overlap_titles, "1-best missing", "% missing", "BLEU"),
            rows,
            "<>>>>>>>",
        )

    def build_cause_table(self) -> TextTable:
        rows = [
            (system.name, *(f"{system.causes[cause]:,}" for cause in CAUSES))
            for system in self.systems
            if system.missing
        ]
        return TextTable(
            ("System", *(cause.capitalize() for cause in CAUSES)), rows, "<" + ">" * len(CAUSES)
        )

    def write(self, path: FilePath, output_format: str) -> None:
        """Write the report to `path`.

        `output_format` is one of `REPORT_FORMATS`, or `missing` for a TSV of the phrase pairs that
        each system lacks.
        """
        if output_format == "missing":
            write_records(self.iter_missing_records(), MISSING_FIELDS, path, "tsv")
        else:
            write_report(
                [self.table(), self.build_cause_table()],
                list(self.iter_records()),
                path,
                output_format,
            )

    def iter_records(self) -> Iterator[dict[str, Any]]:
        for system in self.systems:
            counts = {str(cause).replace(" ", "_"): system.causes[cause] for cause in CAUSES}
            totals = {"used": self.used, "missing": len(system.missing)}
            yield _SYSTEM_KEYS.to_dict(system) | totals | counts

    def iter_missing_records(self) -> Iterator[dict[str, Any]]:
        """Yield a record for each missing phrase pair. Sentence pairs are numbered from 1."""
        for system in self.systems:
            for phrase in system.missing:
                values = (
                    system.name,
                    *phrase.texts,
                    phrase.uses,
                    phrase.pair + 1,
                    *phrase.reason[:2],
                )
                yield dict(zip(MISSING_FIELDS, values, strict=True))


MISSING_FIELDS = ("system", "source", "target", "uses", "pair", "cause", "explanation")


def measure_coverage(
    corpus: Corpus,
    inputs: Sequence[Tree | Sequence[str] | None],
    references: Sequence[str] = (),
    systems: Sequence[str] = DEFAULT_SYSTEMS,
    baseline: str = "phrases",
    max_length: int = PhraseSettings.max_length,
    *,
    jobs: int | None = None,
    progress: Progress = ignore_progress,
) -> Coverage:
    """Compare the phrase pairs that `systems` and `baseline` extract from `corpus` for `inputs`.

    A phrase has at most `max_length` words. If `references` are given, BLEU is computed with a
    trigram language model and the default weights.
    """
    settings = {
        name: parse_system_name(name, max_length) for name in ("phrases", baseline, *systems)
    }
    if not corpus.has_trees and (
        tree_systems := [name for name, system in settings.items() if system.uses_trees]
    ):
        raise EspalierError(f"{tree_systems[0]} needs trees on one side; hiero and phrases do not")
    sentences = list(map(get_input_words, inputs))
    index = PhraseIndex(sentences, max_length)
    with tempfile.TemporaryDirectory(prefix="espalier-") as directory:
        model = estimate_language_model(corpus.target_sentences, "the corpus", 3, progress)
        write_arpa(model, path := Path(directory, "lm"))
        lm = read_language_model(path)

    def extract_grammar(name: str) -> tuple[Grammar, Progress]:
        def report_progress(stage: str, done: int, total: int) -> None:
            progress(f"{name}: {stage}", done, total)

        return extract_rules(
            corpus, settings[name], jobs=jobs, progress=report_progress
        ), report_progress

    phrase_system = extract_grammar("phrases")
    use_counts = _count_used_phrases(
        Translator(phrase_system[0], lm), sentences, jobs, phrase_system[1]
    )
    keys = index.compute_keys([(rule.source.words, rule.target.words) for rule in use_counts])
    results: list[System] = []
    for name in dict.fromkeys((baseline, *systems)):
        grammar, system_progress = phrase_system if name == "phrases" else extract_grammar(name)
        relevant = index.find_relevant_keys(grammar)
        if not results:
            baseline_keys = relevant
        shared_count = int(np.isin(relevant, baseline_keys).sum())
        missing_entries = [
            entry
            for entry, is_covered in zip(use_counts.items(), np.isin(keys, relevant), strict=True)
            if not is_covered
        ]
        missing = [
            _explain_missing_phrase(corpus, settings[name], *entry) for entry in missing_entries
        ]
        bleu_score = None
        if references:
            outcomes = translate_all(
                Translator(grammar, lm), inputs, features=False, jobs=jobs, progress=system_progress
            )
            bleu_score = compute_bleu_score([outcome.text for outcome in outcomes], references)
        results.append(
            System(
                name,
                len(grammar),
                len(relevant),
                shared_count,
                len(baseline_keys) - shared_count,
                missing,
                bleu_score,
            )
        )
    return Coverage(results, len(use_counts))


def measure_coverage_of_files(
    corpus: Corpus, test: Decoding, *args: Any, model: ModelFiles | None = None, **kwargs: Any
) -> Coverage:
    """Measure on the files of `test`. `model` has the processing that produced `corpus`."""
    assert test.input
    file, references = read_inputs(test.input, FormatHint(test.input_format)), test.references
    file.check_unambiguous("input")
    inputs = [file.get_tree(n) if file.are_trees else file.get_words(n) for n in range(len(file))]
    known_words = {word for words in corpus.target_sentences for word in words}
    reference_texts = (
        read_references(references, file, known_words, test.reference_format) if references else []
    )
    if model:
        source_text, target_text = (model.source_text, model.target_text)[
            :: -1 if model.invert else 1
        ]
        if source_text and not file.are_trees:
            inputs = [source_text.tokenize(file[index].text) for index in range(len(file))]
        reference_texts = list(map(target_text.prepare_line, reference_texts))
    return measure_coverage(corpus, inputs, reference_texts, *args, **kwargs)


def _count_used_phrases(
    translator: Translator, sentences: Sequence[Sequence[str]], jobs: int | None, progress: Progress
) -> dict[Rule, int]:
    """Count the phrase pairs in the 1-best translations of `sentences`, most frequent first.

    Rules that copy an unknown word are excluded.
    """

    def find_used_rules(words: Sequence[str]) -> list[Rule]:
        try:
            applications = translator.translate(words).applications if words else []
        except SentenceError:
            return []
        return [rule for _, rule, _ in applications if rule.examples]

    rules_by_sentence = map_in_parallel(find_used_rules, sentences, jobs, "Translating", progress)
    return dict(Counter(rule for rules in rules_by_sentence for rule in rules).most_common())


def _explain_missing_phrase(
    corpus: Corpus, settings: Settings, rule: Rule, use_count: int
) -> MissingPhrase:
    origin = find_origin(corpus, rule.examples[0], rule)
    assert origin is not None
    reason = explain(corpus[origin.pair], origin.source, origin.target, settings, corpus.inverted)
    return MissingPhrase(rule, use_count, *origin[:3], reason)
