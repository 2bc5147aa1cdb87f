"""Expands a plan into trials, and times a run of each."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import groupby, product
from pathlib import Path
from typing import NamedTuple

from engine.core.errors import EspalierError, SentenceError
from engine.core.files import normalize_text, split_tokens
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.corpus import ParseForest, Tree, WordLattice, format_egret, format_lattice
from engine.corpus.segments import UntokenizedText, format_segment, get_grammar_paths
from engine.corpus.tree import get_input_words
from engine.forest.kbest import find_best_derivations
from engine.grammar import Edits
from engine.search import DECODERS, Decoder, Parsing, Translator
from engine.search.decoders import choose_decoder, list_comparable_decoders
from engine.search.translator import Input
from engine.transform.schemes import FOR_DECODING, choose_scheme
from workbench.evaluation import compute_bleu_score
from workbench.experiments.model_record import ModelRecord
from workbench.experiments.results import Attempt, Experiment, Run, Sentence, Trial

STANDARD_SCHEMES = ("none", "source", "synchronous", "target", "target-fly")
_DEFAULT_BEAM_FRACTIONS = (0.1, 0.3, 1)


class System(NamedTuple):
    name: str
    translator: Translator
    project: Path | None = None
    edits: Edits = Edits()
    """The edits that `translator` includes, which the experiment records."""


@dataclass(frozen=True)
class Plan:
    """The settings to vary. Each combination is a trial for every system that supports it.

    An empty sequence selects the default values.
    """

    decoders: Sequence[str] = ()
    """By default the default decoder, and comparable ones unless `schemes` is given."""
    schemes: Sequence[str] = ()
    beams: Sequence[int] = ()
    """By default 0.1, 0.3 and 1 times each decoder's default beam."""
    distortion_limits: Sequence[int] = ()

    def __post_init__(self) -> None:
        for name in self.decoders:
            choose_decoder(name, True, None)
        for name in self.schemes:
            choose_scheme(name, FOR_DECODING)
        for limit in self.distortion_limits:
            Parsing(distortion_limit=limit)

    def select_decoders(self, translator: Translator) -> list[Decoder]:
        default = translator.get_decoder().name
        default_names = [default] if self.schemes else list_comparable_decoders(default)
        return [DECODERS[name] for name in self.decoders or default_names]

    def generate_trials(self, system: System, decoder: Decoder, has_trees: bool) -> Iterator[Trial]:
        parsing = system.translator.parsing.for_grammar(system.translator.grammar)
        schemes = self.schemes or [parsing.binarize or "none"]
        if decoder.direction == "left-to-right":
            schemes = ["none"]
        elif "target" in schemes and not has_trees:  # On sentences the two are the same.
            schemes = [name for name in schemes if name != "target-fly"]
        beams: Sequence[int | None] = [None]
        if default_beam := decoder.default_beam:
            beams = self.beams or [
                round(fraction * default_beam) for fraction in _DEFAULT_BEAM_FRACTIONS
            ]
        limits: Sequence[int | None] = [None]
        if decoder.supported_rules == "phrases":
            limits = self.distortion_limits or [parsing.distortion_limit]
        for scheme, limit, beam in product(schemes, limits, beams):
            yield Trial(system.name, decoder.name, scheme, beam, limit)


BINARIZATION_PLAN = Plan(schemes=STANDARD_SCHEMES, beams=(10, 30, 100, 300))
"""The preset that compares binarizations: the default decoder under each scheme and beam."""


def parse_numbers(text: str, description: str) -> list[int]:
    """Return the integers in `text`. `description` names them in the error message.

    >>> parse_numbers("10, 30 100", "beams")
    [10, 30, 100]
    """
    numbers = text.replace(",", " ").split()
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        raise EspalierError(
            f"{description} must be comma-separated whole numbers such as 0, 6, 20, got {text!r}"
        )
    return list(map(int, numbers))


def run_experiment(
    systems: Translator | Iterable[System],
    inputs: Sequence[Input | None],
    references: Sequence[str] = (),
    plan: Plan | None = None,
    *,
    jobs: int | None = None,
    progress: Progress = ignore_progress,
) -> Experiment:
    """Translate `inputs` with each of `systems` in each trial of `plan`. Return the results."""
    systems = [System("model", systems)] if isinstance(systems, Translator) else systems
    return deque(run_trials(systems, inputs, references, plan or Plan(), jobs, progress), 1).pop()


def run_trials(
    systems: Iterable[System],
    inputs: Sequence[Input | None],
    references: Sequence[str],
    plan: Plan,
    jobs: int | None,
    progress: Progress,
) -> Iterator[Experiment]:
    """Yield the experiment so far after each run. A run uses one core and starts uncached."""
    if not any(inputs):
        raise EspalierError("there is nothing to translate")
    if references and len(references) != len(inputs):
        raise EspalierError(f"there are {len(inputs):,} inputs and {len(references):,} references")
    references = list(map(normalize_text, references))
    experiment = Experiment(f"{datetime.now():%Y-%m-%d %H:%M}", [], {})
    first_translator = None
    for system in systems:
        if first_translator is None:  # All systems are scored on the tokens of this one.
            first_translator = system.translator
            references = first_translator.read_targets(references)
        translator, decoders = system.translator, plan.select_decoders(system.translator)
        sources = [translator.interpret_input(source) if source else None for source in inputs]
        errors = {
            decoder: decoder.get_validation_error(translator.grammar, translator.features)
            for decoder in decoders
        }
        experiment = replace(
            experiment,
            sentences=experiment.sentences or _build_sentences(translator, inputs, references),
            systems={**experiment.systems, system.name: system.project},
            models={
                **experiment.models,
                system.name: ModelRecord(translator.for_inputs(sources).weights, system.edits),
            },
            notes=[
                *experiment.notes,
                *(f"{system.name}: {error}" for error in errors.values() if error),
            ],
        )
        has_trees = any(isinstance(source, Tree | ParseForest) for source in sources)
        trials = [
            trial
            for decoder, error in errors.items()
            if not error
            for trial in plan.generate_trials(system, decoder, has_trees)
        ]
        for run in _run_system(
            translator,
            first_translator,
            sources,
            references,
            list(dict.fromkeys(trials)),
            jobs,
            progress,
        ):
            experiment = _add_run(experiment, run)
            if experiment.runs:
                yield experiment
    if not experiment.runs:
        raise EspalierError(f"no trial could be run: {experiment.notes[0]}")
    yield experiment


def _add_run(experiment: Experiment, run: Run) -> Experiment:
    """Return `experiment` with `run`, or with a note if `run` leaves no sentence to compare."""
    if (extended := replace(experiment, runs=[*experiment.runs, run])).compared_indices:
        return extended
    cause = next(
        attempt
        for attempt in map(run.attempts.__getitem__, experiment.compared_indices)
        if isinstance(attempt, str)
    )
    note = (
        f"{extended.format_trial_name(run.trial)} "
        f"translated none of the sentences compared: {cause}"
    )
    return replace(experiment, notes=[*experiment.notes, note])


def _build_sentences(
    translator: Translator, inputs: Sequence[Input | None], references: Sequence[str]
) -> list[Sentence]:
    sentences = []
    for index, source in enumerate(inputs):
        reference = references[index] if references else None
        parsed = translator.read_input(source or ())
        if isinstance(parsed, Tree):
            sentences.append(Sentence(str(parsed), " ".join(parsed.words), parsed.depth, reference))
        elif isinstance(parsed, ParseForest):
            words, depth = " ".join(parsed.words), parsed.best_tree.depth
            sentences.append(Sentence(format_egret(parsed), words, depth, reference))
        else:
            words = " ".join(get_input_words(parsed))
            text = " ".join(source) if isinstance(source, UntokenizedText) else words
            text = format_lattice(parsed) if isinstance(parsed, WordLattice) else text
            text = format_segment(text, get_grammar_paths(parsed))
            sentences.append(Sentence(text, words, None, reference))
    return sentences


def _retokenize_attempts(
    attempts: list[Attempt | str], translator: Translator, first_translator: Translator
) -> list[Attempt | str]:
    """Return the `attempts` of `translator` with the tokens that `first_translator` would have."""
    codec, first_codec = translator.codec, first_translator.codec
    if not (codec and first_codec) or codec.target == first_codec.target:
        return attempts

    def retokenize(attempt: Attempt) -> Attempt:
        text = codec.target.detokenize(split_tokens(attempt.text))
        return attempt._replace(text=" ".join(first_codec.encode_target(split_tokens(text))))

    return [item if isinstance(item, str) else retokenize(item) for item in attempts]


def _run_system(
    translator: Translator,
    first_translator: Translator,
    sources: Sequence[Input | None],
    references: Sequence[str],
    trials: list[Trial],
    jobs: int | None,
    progress: Progress,
) -> Iterator[Run]:
    def run_trial(trial: Trial) -> Run:
        trial_translator = translator.reweighted(translator.weights)
        trial_translator.parsing = replace(
            translator.parsing, binarize=trial.scheme, distortion_limit=trial.distortion_limit
        )
        translate_sentence = partial(_translate_sentence, trial_translator, trial)
        # A warm-up excludes one-time initialization from the timings.
        translate_sentence(min(filter(None, sources), key=lambda item: len(get_input_words(item))))
        trial_translator.forests.clear_cache()
        attempts = list(map(translate_sentence, sources))
        attempts = _retokenize_attempts(attempts, translator, first_translator)
        run = Run(trial, attempts, None, rule_counts[trial.scheme])
        return run._replace(bleu=compute_bleu_score(run.texts, references)) if references else run

    translator.original.verify_all()
    rule_counts: dict[str, int] = {}
    schemes = list(dict.fromkeys(trial.scheme for trial in trials))
    by_scheme = sorted(trials, key=lambda trial: schemes.index(trial.scheme))
    for scheme, group in groupby(by_scheme, lambda trial: trial.scheme):
        stage = f"Running {trials[0].system}" + f", {scheme}" * (len(schemes) > 1)
        progress(stage, 0, 0)
        rule_counts[scheme] = len(translator.original)  # Trees are matched with unbinarized rules.
        # The index is built once here, for all worker processes.
        if not all(isinstance(source, Tree | ParseForest) for source in filter(None, sources)) and (
            lineage := translator.forests.get_index(scheme).lineage
        ):
            rule_counts[scheme] = len(lineage.binarized)
        yield from map_in_parallel(run_trial, list(group), jobs, stage, progress, chunk=1)


def _translate_sentence(
    translator: Translator, trial: Trial, source: Input | None
) -> Attempt | str:
    """Return the timed translation of `source` in `trial`, or the error message."""
    if source is None:
        return "failed parse or empty line"
    start = time.process_time()
    try:
        search_forest = translator.search(source, trial.decoder, trial.beam)
    except SentenceError as error:
        return str(error)
    [best] = find_best_derivations(search_forest, 1)
    seconds, forest = time.process_time() - start, search_forest.source
    assert forest is not None
    edge_rule_counts = forest.edges.end_rules.array() - forest.edges.first_rules.array()
    # The counts exclude the goal node and its edge.
    edge_count = int(edge_rule_counts.sum()) - 1
    return Attempt(best.text, best.score, seconds, forest.root, edge_count, *search_forest.work)
