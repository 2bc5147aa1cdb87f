"""Learning a new version of a corpus: its word alignments or its binarized trees."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.core.files import FilePath, write_lines
from engine.corpus import Corpus, SentencePair
from engine.corpus.agreement import Agreement, agreement
from engine.corpus.links import Alignment
from engine.extract import em_trees
from engine.extract.em_trees import LearnedTrees
from engine.extract.methods import binarize_pair
from engine.forest.em import Running
from engine.grammar import Grammar
from engine.grammar.grammar import TREE_BINARIZATIONS
from engine.learn import itg_rules, realignment, words
from engine.learn.itg import DEFAULT_PRIOR, Itg, ItgSettings, train_phrasal_itg, train_word_itg
from workbench.reporting import diagnostics, formatting
from workbench.reporting.tables import TextTable
from workbench.reporting.tree_text import format_tree


class Method(NamedTuple):
    title: str
    rounds: int
    max_length: int
    """The default maximum number of words on either side of a pair."""
    max_length_limit: int
    """The upper bound of the `max_length` setting."""
    settings: tuple[str, ...]
    """The fields of `Learning` that the method uses, besides `rounds` and `max_length`."""
    needs_trees_and_links: bool = False

    @property
    def is_itg(self) -> bool:
        return "estimator" in self.settings


_ITG_SETTINGS = ("estimator", "prior", "seed")
METHODS = {
    "words": Method(
        "Word alignment",
        words.DEFAULT_ITERATIONS,
        words.MAX_LENGTH,
        words.MAX_LENGTH,
        ("model", "symmetrization", "seed"),
    ),
    "word-itg": Method("Word ITG", ItgSettings.iterations, 35, 60, _ITG_SETTINGS),
    "itg": Method(
        "Phrasal ITG", ItgSettings.iterations, 35, 60, (*_ITG_SETTINGS, "longest_phrase")
    ),
    "realign": Method(
        "Re-alignment",
        realignment.DEFAULT_ITERATIONS,
        realignment.MAX_LENGTH,
        60,
        ("tree_binarization", "corrects_size"),
        True,
    ),
    "binarize": Method(
        "EM binarization", em_trees.DEFAULT_ITERATIONS, em_trees.MAX_LENGTH, 300, (), True
    ),
}
CHOICES = {
    "method": tuple(METHODS),
    "model": words.MODELS,
    "symmetrization": words.SYMMETRIZATIONS,
    "estimator": ("vb", "em"),
    "tree_binarization": TREE_BINARIZATIONS,
}
PRIORS = (None, 1.0, 1e-2, 1e-4, DEFAULT_PRIOR)
"""The priors whose phrase tables are compared. None selects plain EM."""


@dataclass(frozen=True)
class Learning:
    """The settings of `learn`. None selects the method's default."""

    method: str = "words"
    rounds: int | None = None
    max_length: int | None = None
    seed: int = 0
    model: str = words.MODELS[0]
    symmetrization: str = words.SYMMETRIZATIONS[0]
    estimator: str = "vb"
    prior: float = DEFAULT_PRIOR
    longest_phrase: int = ItgSettings.max_phrase_length
    tree_binarization: str = "none"
    corrects_size: bool = True

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise EspalierError(
                    f"{name} must be one of {', '.join(choices)}, got {getattr(self, name)!r}"
                )
        for name, (minimum, maximum) in self.bounds.items():
            if (value := getattr(self, name)) is not None and not minimum <= value <= maximum:
                raise EspalierError(
                    f"{name} must be between {minimum:g} and {maximum:,}, got {value}"
                )

    @property
    def bounds(self) -> dict[str, tuple[float, int]]:
        return {
            "rounds": (1, 1000),
            "max_length": (1, METHODS[self.method].max_length_limit),
            "seed": (0, 10**9),
            "prior": (1e-200, 10**6),
            "longest_phrase": (1, 60),
        }

    @property
    def active_settings(self) -> list[str]:
        """The names of the settings that have an effect."""
        is_sampler = self.method == "words" and self.model == "eflomal"
        is_ignored = {
            "prior": self.estimator == "em",
            "rounds": is_sampler,
            "seed": self.method == "words" and not is_sampler,
        }
        names = (*METHODS[self.method].settings, "rounds", "max_length")
        return [name for name in names if not is_ignored.get(name)]

    @property
    def effective_max_length(self) -> int:
        return self.max_length or METHODS[self.method].max_length

    @property
    def round_count(self) -> int:
        return self.rounds or METHODS[self.method].rounds


@dataclass(frozen=True)
class Learned:
    corpus: Corpus
    """The corpus with the learned alignments or trees."""
    notes: list[str]
    itg: Itg | None = None
    itg_pair_indices: list[int] = field(default_factory=list)
    """The corpus indices of the pairs that the ITG was trained on."""
    trees: LearnedTrees | None = None

    def write(self, path: FilePath, *, reverse_links: bool = False) -> None:
        """Write the learned trees or alignments to `path`. A failed parse is written as `(())`."""
        if self.trees:
            lines = (format_tree(pair.tree) if pair.tree else "(())" for pair in self.corpus)
            write_lines(path, lines)
        else:
            self.corpus.write_links(path, reverse_links=reverse_links)

    def compute_agreement(self, original: Corpus) -> Agreement | None:
        """Compare the learned alignments with those of `original`, if both have alignments."""
        if self.trees or not original.has_links:
            return None
        return agreement(
            *([pair.alignment for pair in corpus] for corpus in (self.corpus, original))
        )

    def phrase_table(self) -> Grammar:
        return itg_rules.build_phrase_table(itg_rules.list_leaves(self._itg))

    def itg_grammar(self) -> Grammar:
        return itg_rules.build_itg_grammar(self._itg, itg_rules.list_leaves(self._itg))

    def compute_table_sizes(self, running: Running | None = None) -> Iterator[TableSize]:
        """Yield the phrase table's size under each of `PRIORS`, retraining the phrasal ITG."""
        if (itg := self._itg).aligned_targets is None:
            raise EspalierError("comparing priors requires a phrasal ITG; use the method itg")
        for prior in PRIORS:
            is_trained_prior = prior == itg.settings.prior
            yield TableSize.from_itg(
                itg if is_trained_prior else itg.retrain_with_prior(prior, running or Running())
            )

    @property
    def _itg(self) -> Itg:
        if self.itg is None:
            raise EspalierError("only an ITG has rules; use the method word-itg or itg")
        return self.itg


class TableSize(NamedTuple):
    prior: float | None
    lengths: Counter[int]
    """The number of phrase pairs, by the length of their longer side."""

    @staticmethod
    def from_itg(itg: Itg) -> TableSize:
        phrase_pairs = (leaf[:2] for leaf in itg_rules.list_leaves(itg))
        return TableSize(
            itg.settings.prior,
            Counter(max(map(len, sides)) for sides in phrase_pairs if all(sides)),
        )

    @property
    def name(self) -> str:
        return "none (EM)" if self.prior is None else f"{self.prior:g}"


def build_size_table(sizes: Sequence[TableSize]) -> TextTable:
    lengths = sorted({length for size in sizes for length in size.lengths})
    titles = (
        "Prior",
        "Phrase pairs",
        *(formatting.format_count(length, "word") for length in lengths),
    )
    rows = [
        (
            size.name,
            *(f"{n:,}" for n in (size.lengths.total(), *(size.lengths[n] for n in lengths))),
        )
        for size in sizes
    ]
    return TextTable(titles, rows, "<" + ">" * (len(titles) - 1))


def build_preference_table(trees: LearnedTrees) -> TextTable:
    """Tabulate the left and right binarizations in `trees` by label, most frequent first."""
    labels = [(key[0], *counts) for key, counts in trees.preferences.items() if len(key) == 1]
    rows = [
        (label, f"{left:,}", f"{right:,}", f"{left / (left + right):.0%}")
        for label, left, right in sorted(labels, key=lambda entry: -entry[1] - entry[2])
    ]
    return TextTable(("Label", "Left", "Right", "Left share"), rows, "<>>>")


def learn(
    corpus: Corpus,
    settings: Learning | None = None,
    running: Running | None = None,
    *,
    unreported: Container[int] = (),
) -> Learned:
    """Learn alignments or trees for `corpus` with the method in `settings`.

    The result depends on `settings.seed`, and not on the number of cores. The notes omit the
    unaligned pairs whose indices are in `unreported`.
    """
    settings, running = settings or Learning(), running or Running()
    method = METHODS[settings.method]
    if method.needs_trees_and_links and not (corpus.has_trees and corpus.has_links):
        raise EspalierError(f"{method.title} needs a corpus with both trees and word links")
    if settings.method == "binarize":
        learned_trees = em_trees.learn_trees(
            corpus.pairs, settings.round_count, settings.effective_max_length, running
        )
        pairs = [
            replace(pair, tree=tree) for pair, tree in zip(corpus, learned_trees.trees, strict=True)
        ]
        problems = {
            pair_index: problem
            for pair_index, pair in enumerate(corpus)
            if pair.tree and (problem := _get_skip_reason(pair, settings))
        }
        notes = _describe_problems(problems, "binarized by label alone")
        return Learned(replace(corpus, pairs=pairs), notes, trees=learned_trees)
    indices = [
        pair_index for pair_index, pair in enumerate(corpus) if not _get_skip_reason(pair, settings)
    ]
    if not indices:
        raise EspalierError(
            f"no pair has both sides within the maximum length of {settings.effective_max_length}"
        )
    alignments: Sequence[Alignment | None]
    itg, failure_reason = None, "no derivation"
    if settings.method == "realign":
        alignments = _realign_with_rules(corpus, indices, settings, running)
    else:
        directed = corpus.source_to_target_pairs
        pairs = [directed[index] for index in indices]
        if settings.method == "words":
            arguments = settings.model, settings.symmetrization, settings.round_count, settings.seed
            alignments = words.align_words(pairs, *arguments, running)
        else:
            (itg, alignments), failure_reason = (
                _align_with_itg(pairs, settings, running),
                "too many derivations",
            )
        alignments = [
            alignment and alignment.transform_links(corpus.inverted) for alignment in alignments
        ]
    new_alignments = {
        index: alignment
        for index, alignment in zip(indices, alignments, strict=True)
        if alignment is not None
    }
    problems = {
        pair_index: _get_skip_reason(pair, settings) or failure_reason
        for pair_index, pair in enumerate(corpus)
        if pair_index not in new_alignments
    }
    action = "kept the initial alignment"
    if (
        itg
        and not corpus.has_links
        and any(corpus[pair_index].source and corpus[pair_index].target for pair_index in problems)
    ):
        without_watch = Running(running.jobs, running.progress)
        corpus, action = (
            learn(corpus, Learning(seed=settings.seed), without_watch).corpus,
            "aligned by the word model",
        )
    pairs = [
        pair.with_links(new_alignments[pair_index]) if pair_index in new_alignments else pair
        for pair_index, pair in enumerate(corpus)
    ]
    notes = _describe_problems(
        {
            pair_index: problem
            for pair_index, problem in problems.items()
            if corpus[pair_index].links
        },
        action,
    )
    unaligned = {
        pair_index: problem
        for pair_index, problem in problems.items()
        if not (corpus[pair_index].links or pair_index in unreported)
    }
    notes += _describe_problems(unaligned, "left unaligned")
    return Learned(
        Corpus(pairs, corpus.inverted, blank_lines=corpus.blank_lines), notes, itg, indices
    )


def _align_with_itg(
    pairs: Sequence[SentencePair], settings: Learning, running: Running
) -> tuple[Itg, list[Alignment | None]]:
    """Train an ITG on `pairs`, and return it with its alignments.

    The word ITG that initializes a phrasal ITG is the same for every estimator and prior.
    """
    prior = settings.prior if settings.estimator == "vb" else None
    itg_settings = ItgSettings(
        None, settings.round_count, settings.longest_phrase, seed=settings.seed
    )
    if settings.method == "word-itg":
        itg = train_word_itg(pairs, replace(itg_settings, prior=prior), running)
    else:
        itg = train_word_itg(pairs, replace(itg_settings, prior=DEFAULT_PRIOR), running)
        itg = train_phrasal_itg(itg, itg.compute_alignments(running), prior, running)
    return itg, itg.compute_alignments(running)


def _realign_with_rules(
    corpus: Corpus, indices: list[int], settings: Learning, running: Running
) -> list[Alignment | None]:
    pairs = [binarize_pair(pair, settings.tree_binarization) for pair in corpus]
    selected_pairs = [pairs[index] for index in indices]
    return realignment.realign(
        pairs, selected_pairs, settings.round_count, settings.corrects_size, running
    )


def _get_skip_reason(pair: SentencePair, settings: Learning) -> str | None:
    if max(len(pair.source), len(pair.target)) > settings.effective_max_length:
        return f"over {formatting.format_count(settings.effective_max_length, 'word')}"
    return None if pair.source and pair.target else "empty sentence or failed parse"


def _describe_problems(problems: Mapping[int, str], action: str) -> list[str]:
    pair_numbers: dict[str, list[int]] = {}
    for index, problem in problems.items():
        pair_numbers.setdefault(problem, []).append(index + 1)
    return diagnostics.describe_skipped(pair_numbers, "pair", action)
