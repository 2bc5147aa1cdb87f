"""Tuning: decode a development set, pool its k-best lists, find better weights, and repeat."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError, InputError, SentenceError
from engine.core.files import FilePath, normalize_text, split_tokens
from engine.core.parallel import map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.core.views import Floats
from engine.corpus.segments import get_grammar_paths
from engine.corpus.tree import get_input_words
from engine.features.renaming import get_reported_name
from engine.grammar.weights import FALLBACK_FEATURE, Weights
from engine.lm import LanguageModel
from engine.search import Derivation, Translator
from engine.search.text_codec import ProcessedSentence
from engine.search.translator import Input
from engine.text.characters import is_word_list
from engine.tune import Metric, Pool, maximize_score
from engine.tune.mert import ScoredWeights
from engine.tune.metrics import ACCURACY, BLEU, WORD_ERROR_RATE, get_metric
from workbench.evaluation import choose_tokenizer, create_bleu_tokenizer, read_references
from workbench.project import Project
from workbench.translation.inputs import read_sources

FIXED_FEATURES = (FALLBACK_FEATURE,)
"""Features that are not tuned. A development set has too few unknown words to weight them."""
MIN_SCORE_GAIN = 0.05
"""Tuning stops when the metric's gain on the pooled k-best lists is below this value."""
_RESTART_SPREAD = 0.5
"""The standard deviation of a restart's noise, relative to the mean absolute weight."""


@dataclass(frozen=True)
class Tuning:
    decoder: str | None = None
    beam: int | None = None
    iterations: int = 8
    nbest: int = 100
    restarts: int = 5
    directions: int = 4
    """The number of random search directions in each sweep."""
    seed: int = 0
    metric: str | None = None
    """A key of `engine.tune.METRICS`. None selects the default for the model."""


class Iteration(NamedTuple):
    """One decoding of the development set. Iteration 0 uses the initial weights."""

    number: int
    score: float
    weights: dict[str, float]
    pooled: int
    best_score: float
    best_weights: dict[str, float]
    metric: Metric = BLEU

    @property
    def bleu(self) -> float | None:
        """The BLEU of the development set, or None if another metric is being tuned."""
        return self.score if self.metric == BLEU else None

    def __str__(self) -> str:
        scores = f"{self.metric.title} {self.score:.2f}, the best so far {self.best_score:.2f}"
        return f"iteration {self.number}: {scores}; {self.pooled:,} translations pooled"


class _Sentence(NamedTuple):
    source: Input | None
    references: tuple[str, ...]
    frequency: int


def tune(
    translator: Translator,
    inputs: Sequence[Input | None],
    references: Sequence[Sequence[str]],
    settings: Tuning | None = None,
    *,
    jobs: int | None = None,
    progress: Progress = ignore_progress,
) -> Iterator[Iteration]:
    """Tune the weights of `translator` on `inputs`, and yield the result of each iteration.

    `references` has one list per reference file. The results do not depend on `jobs`.
    """
    settings = settings or Tuning()
    if not references or any(len(texts) != len(inputs) for texts in references) or not any(inputs):
        raise EspalierError(
            "tuning needs at least one input, and each list of references must have one "
            "reference per input"
        )
    translator = translator.for_inputs(inputs)
    feature_names = translator.feature_names + translator.list_input_features(inputs)
    for source in filter(get_grammar_paths, inputs):
        feature_names += translator.with_sentence_grammars(source).feature_names
    feature_names = list(dict.fromkeys(feature_names))
    fixed_names = [get_reported_name(name, translator.features) for name in FIXED_FEATURES]
    references = [list(map(normalize_text, texts)) for texts in references]
    default_metric = BLEU
    if _outputs_characters(translator):
        default_metric = ACCURACY if is_word_list(references[0]) else WORD_ERROR_RATE
    get_text, references = _prepare_scoring(translator, references)
    sentences = _merge_duplicates(zip(inputs, zip(*references, strict=True), strict=True))
    metric = get_metric(settings.metric or default_metric.name)
    pooled: list[NDArray[Any]] = []
    best = (-np.inf, translator.weights)
    for number in range(settings.iterations + 1):
        stage, is_last = f"Iteration {number}", number == settings.iterations
        nbest_lists = _decode_nbest(
            *(translator, sentences, get_text, feature_names, settings, metric),
            *(is_last, jobs, stage, progress),
        )
        statistics = np.sum([rows[0, len(feature_names) :] for rows in nbest_lists], axis=0)
        score = float(metric.compute_score(statistics))
        best = max(best, (score, translator.weights), key=lambda entry: entry[0])
        pooled = (
            [_merge_rows(*pair) for pair in zip(pooled, nbest_lists, strict=True)]
            if pooled
            else nbest_lists
        )
        yield Iteration(number, score, translator.weights, sum(map(len, pooled)), *best, metric)
        if is_last:
            return
        pool = Pool(
            [rows[:, : len(feature_names)] for rows in pooled],
            [rows[:, len(feature_names) :].astype(np.int32) for rows in pooled],
            metric,
        )
        start_weights = np.array([translator.weights.get(name, 0.0) for name in feature_names])
        is_free = pool.is_varying & ~np.isin(feature_names, fixed_names)
        optimum = _optimize_weights(pool, start_weights, is_free, settings, number, jobs, progress)
        if optimum.score < pool.compute_score(start_weights) + MIN_SCORE_GAIN:
            return
        tuned_weights = {
            name: round(float(weight), 6)
            for name, weight, is_tunable in zip(
                feature_names, optimum.weights, is_free, strict=True
            )
            if is_tunable
        }
        translator = translator.reweighted(translator.weights | tuned_weights)


def tune_files(
    translator: Translator,
    source: FilePath,
    references: Sequence[FilePath],
    save: Callable[[Weights], object],
    settings: Tuning | None = None,
    project: Project | None = None,
    **kwargs: Any,
) -> Iterator[Iteration]:
    """Run `tune` on the files `source` and `references`.

    `save` is called with each new best weight vector, so an interrupted run keeps its best result.
    """
    project = project or Project()
    file, inputs = read_sources(source, translator, project)
    reference_lists = [
        read_references(path, file, translator.original.names, project.decode.reference_format)
        for path in references
    ]
    if (
        translator.lm
        and reference_lists
        and _are_files_swapped(translator.lm, inputs, translator.read_targets(reference_lists[0]))
    ):
        cause = (
            f"the language model contains the words of this input, and not those of {references[0]}"
        )
        raise InputError(source, None, f"{cause}; give the input first, and then the references")
    for iteration in tune(translator, inputs, reference_lists, settings, **kwargs):
        if iteration.weights is iteration.best_weights:
            save(iteration.weights)
        yield iteration


def _are_files_swapped(
    lm: LanguageModel, inputs: Sequence[Input | None], references: Sequence[str]
) -> bool:
    """Return whether `lm` knows a much larger fraction of `inputs` than of `references`."""

    def compute_known_fraction(sentences: Iterable[Sequence[str]]) -> float:
        return fmean([word in lm for words in sentences for word in words] or [0])

    return compute_known_fraction(map(get_input_words, inputs)) > 0.25 + compute_known_fraction(
        map(split_tokens, references)
    )


def _outputs_characters(translator: Translator) -> bool:
    """Return whether the tokens are characters, so that a metric must see the joined words."""
    return translator.codec is not None and translator.codec.target.is_characters


def _prepare_scoring(
    translator: Translator, references: Sequence[Sequence[str]]
) -> tuple[Callable[[Derivation], str], Sequence[Sequence[str]]]:
    """Return the function that gives a derivation's text for the metric, and `references` to match.

    Ordinary text is tokenized as `score` does it. The model's own tokens count a contraction as two
    words, so tuning on them would favour translations that `score` finds too short.
    """
    if _outputs_characters(translator):
        return attrgetter("text"), references
    outputs_text = translator.codec and translator.codec.target
    if not outputs_text or (name := choose_tokenizer(references[0])) == "none":
        return attrgetter("tokenized_text"), list(map(translator.read_targets, references))
    tokenize = create_bleu_tokenizer(name)
    tokenized_references = [list(map(tokenize, texts)) for texts in references]
    return lambda derivation: tokenize(derivation.text), tokenized_references


def _merge_duplicates(pairs: Iterable[tuple[Input | None, tuple[str, ...]]]) -> list[_Sentence]:
    """Return `pairs` with each plain sentence once, so that a repeated one is decoded once."""
    distinct, frequencies = {}, Counter[object]()
    for index, pair in enumerate(pairs):
        source = pair[0]
        if isinstance(source, ProcessedSentence):
            key: object = pair, source.cased_text
        else:
            key = pair if type(source) in (str, tuple) else index
        distinct[key] = pair
        frequencies[key] += 1
    return [_Sentence(*pair, frequencies[key]) for key, pair in distinct.items()]


def _decode_nbest(
    translator: Translator,
    sentences: Sequence[_Sentence],
    get_text: Callable[[Derivation], str],
    feature_names: list[str],
    settings: Tuning,
    metric: Metric,
    is_last: bool,
    jobs: int | None,
    stage: str,
    progress: Progress,
) -> list[NDArray[Any]]:
    """Return a matrix for each of `sentences`, with one row per translation, best first.

    A row has the values of `feature_names`, followed by the statistics of `metric`.
    """

    def decode_sentence(sentence: _Sentence) -> NDArray[Any]:
        source, references, frequency = sentence
        search_arguments = 1 if is_last else settings.nbest, settings.decoder, settings.beam
        try:
            derivations = (
                translator.nbest(source, *search_arguments, unique=True, widen=False)
                if source
                else []
            )
        except SentenceError:
            derivations = []
        features = [derivation.features for derivation in derivations] or [{}]
        statistics = frequency * metric.compute_statistics(
            list(map(get_text, derivations)) or [""], references
        )
        values = np.array(
            [[vector.get(name, 0.0) for name in feature_names] for vector in features]
        )
        return np.hstack([values.round(6), statistics])

    translator.prepare_index(filter(None, (sentence.source for sentence in sentences)))
    return list(
        map_in_parallel(decode_sentence, sentences, jobs, f"{stage}: translating", progress)
    )


def _merge_rows(old_rows: NDArray[Any], new_rows: NDArray[Any]) -> NDArray[Any]:
    seen_rows = set(map(bytes, old_rows))
    return np.vstack([old_rows, new_rows[[bytes(row) not in seen_rows for row in new_rows]]])


def _optimize_weights(
    pool: Pool,
    start: Floats,
    is_free: NDArray[np.bool_],
    settings: Tuning,
    iteration: int,
    jobs: int | None,
    progress: Progress,
) -> ScoredWeights:
    def run_restart(restart_index: int) -> ScoredWeights:
        rng = np.random.default_rng([settings.seed, iteration, restart_index])
        perturbed = start + is_free * rng.normal(
            0, _RESTART_SPREAD * l1_norm / len(free_weights), len(start)
        )
        perturbed[is_free] *= l1_norm / np.abs(perturbed[is_free]).sum()
        return maximize_score(
            pool, perturbed if restart_index else start, is_free, rng, settings.directions
        )

    if not len(free_weights := start[is_free]):
        return ScoredWeights(pool.compute_score(start), start)
    l1_norm, stage = (
        np.abs(free_weights).sum() or 1.0,
        f"Iteration {iteration + 1}: searching for weights",
    )
    points = map_in_parallel(
        run_restart, range(settings.restarts + 1), jobs, stage, progress, chunk=1
    )
    return max(points, key=lambda point: point.score)
