"""Unsupervised word alignment: one sil-thot model in each direction, then symmetrization."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.core.errors import EspalierError
from engine.core.vocabulary import Vocabulary
from engine.corpus import SentencePair
from engine.corpus.links import Alignment
from engine.forest.em import EmIteration, Running

MODELS = ("eflomal", "hmm", "fast-align", "ibm1")
SYMMETRIZATIONS = (
    *("grow-diag-final-and", "grow-diag-final", "grow-diag", "grow"),
    *("och", "intersection", "union", "none"),
)
MAX_LENGTH = 200
DEFAULT_ITERATIONS = 5

_LIKELIHOOD_SAMPLE_SIZE = 1000


def align_words(
    pairs: Sequence[SentencePair],
    model: str = MODELS[0],
    symmetrization: str = SYMMETRIZATIONS[0],
    iterations: int = DEFAULT_ITERATIONS,
    seed: int = 0,
    running: Running | None = None,
) -> list[Alignment]:
    """Return an alignment for each of `pairs`, from `model` and `symmetrization`.

    Each pair must have both sides, of at most `MAX_LENGTH` words. eflomal ignores `iterations` and
    sets its own schedule.
    """
    running = running or Running()
    if running.jobs:  # OpenMP reads this once, as thot loads.
        os.environ["OMP_NUM_THREADS"] = str(running.jobs)
    import thot.alignment

    if model not in MODELS or symmetrization not in SYMMETRIZATIONS:
        raise EspalierError(
            f"model must be one of {', '.join(MODELS)} and symmetrization one of "
            f"{', '.join(SYMMETRIZATIONS)}, got {model!r} and {symmetrization!r}"
        )
    # Words are passed as IDs, because thot reserves tokens such as NULL.
    vocabulary = Vocabulary()
    sources, targets = (
        [[str(vocabulary[word]) for word in side] for side in sides]
        for sides in zip(*((pair.source, pair.target) for pair in pairs), strict=True)
    )
    trainer = _BidirectionalTrainer(thot.alignment, sources, targets, iterations, running)
    symmetrized = thot.alignment.SymmetrizedAlignmentModel(*trainer.train_models(model, seed))
    symmetrized.heuristic = getattr(
        thot.alignment.SymmetrizationHeuristic, symmetrization.upper().replace("-", "_")
    )
    running.progress("Symmetrizing the alignments", 0, 0)
    if model == "eflomal":
        scored_matrices = [
            symmetrized.get_training_alignment(pair_index) for pair_index in range(len(pairs))
        ]
    else:
        scored_matrices = list(symmetrized.get_best_alignments(sources, targets))
    return [
        Alignment(tuple((i, j) for i, j in np.argwhere(matrix.to_numpy()).tolist()))
        for _, matrix in scored_matrices
    ]


class _BidirectionalTrainer:
    """Trains the models of both directions in lockstep, one iteration at a time."""

    def __init__(
        self,
        thot: Any,
        sources: list[list[str]],
        targets: list[list[str]],
        iterations: int,
        running: Running,
    ) -> None:
        self._thot, self._iterations, self._running = thot, iterations, running
        self._directions = (sources, targets), (targets, sources)

    def train_models(self, model_name: str, seed: int) -> list[Any]:
        thot = self._thot
        model_classes = {"eflomal": thot.EflomalAlignmentModel, "fast-align": thot.FastAlignModel}
        models = [
            model_classes.get(model_name, thot.Ibm1AlignmentModel)() for _ in self._directions
        ]
        for model, sides in zip(models, self._directions, strict=True):
            for pair in zip(*sides, strict=True):
                model.add_sentence_pair(*pair)
        if model_name == "eflomal":
            return self._run_samplers(models, seed)
        self._train_em(models, "fast_align" if model_name == "fast-align" else "IBM Model 1")
        return (
            self._train_em(list(map(thot.HmmAlignmentModel, models)), "HMM")
            if model_name == "hmm"
            else models
        )

    def _train_em(self, models: list[Any], stage: str) -> list[Any]:
        for iteration in self._run_iterations(models, stage):
            best_alignments = (
                model.get_best_alignments(
                    *(side[:: -(-len(side) // _LIKELIHOOD_SAMPLE_SIZE)] for side in sides)
                )
                for model, sides in zip(models, self._directions, strict=True)
            )
            self._running.watch(
                EmIteration(
                    stage,
                    iteration,
                    sum(
                        log_probability
                        for alignments in best_alignments
                        for log_probability, _ in alignments
                    ),
                )
            )
        return models

    def _run_samplers(self, models: list[Any], seed: int) -> list[Any]:
        """Train the eflomal `models`, whose samplers report a likelihood only when they finish."""
        for model in models:
            model.seed, model.emit_training_alignments = seed, True
        *_, last_iteration = self._run_iterations(models, "eflomal")
        pair_indices = range(len(self._directions[0][0]))
        total = sum(
            model.get_training_alignment(pair_index)[0]
            for model in models
            for pair_index in pair_indices
        )
        self._running.watch(EmIteration("eflomal", last_iteration, total))
        return models

    def _run_iterations(self, models: list[Any], stage: str) -> Iterator[int]:
        for model in models:
            model.start_training()
        iterations = getattr(models[0], "scheduled_iterations", self._iterations)
        for iteration in range(1, iterations + 1):
            self._running.progress(f"Aligning words: {stage}", iteration - 1, iterations)
            for model in models:
                model.train()
            yield iteration
        for model in models:
            model.end_training()
