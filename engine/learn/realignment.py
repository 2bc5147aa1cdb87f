"""Syntactic re-alignment: new links from the rules of the old ones (May and Knight 2007).

The links are discarded, and EM weights the derivations of each pair under the minimal rules of the
whole corpus. A rule's *size* is its number of tree nodes. Plain EM would favour a few large rules,
so a rule of size s has the weight p(rule | s, root) c(s)^(s - 1), which gives all derivations of a
tree the same number of factors.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from engine.core.errors import EspalierError, SearchTooLarge
from engine.core.ragged import Ragged
from engine.core.views import Floats
from engine.core.workers import PerProcess
from engine.corpus import SentencePair
from engine.corpus.links import Alignment, Link
from engine.extract import GhkmSettings
from engine.extract.methods import extract_instances
from engine.forest import em
from engine.forest.rules import ScoredRules
from engine.forest.stored import NO_SHAPE, Shape, StoredForests, find_best_edges
from engine.grammar import Grammar, Provenance, Variable
from engine.grammar.grammar import RuleColumns
from engine.grammar.packing import KIND_MASK
from engine.grammar.symbols import Kind
from engine.learn.derivations import build_pair_forest
from engine.lm.scorer import Scorer

DEFAULT_ITERATIONS = 5
MAX_LENGTH = 25

_MINIMAL = GhkmSettings(1, "none", None, None)

type _Layout = tuple[list[list[int | None]], Sequence[Link], int]
"""The leaves of a rule's two sides, with None for a word; its alignment; and its rank."""


class Realigner:
    """The derivation forests for re-alignment. A pair without a tree or a derivation has none."""

    def __init__(
        self,
        pairs: Sequence[SentencePair],
        pairs_to_align: Sequence[SentencePair],
        running: em.Running,
    ) -> None:
        """Extract rules from `pairs`, and build the forests of `pairs_to_align`."""
        running.progress("Extracting minimal rules", 0, 0)
        self.grammar = extract_minimal_grammar(pairs)
        grammar = self.grammar
        scored_rules = PerProcess(lambda: ScoredRules(grammar, {}, Scorer(None)))

        def build_shape(pair_index: int) -> Shape:
            pair, forest, rules = pairs_to_align[pair_index], None, scored_rules.value
            with suppress(SearchTooLarge):
                forest = build_pair_forest(pair.tree, pair.target, rules) if pair.tree else None
            if forest is None:
                return NO_SHAPE
            return Shape.from_forest(
                forest, rules.rows.array()[forest.edges.first_rules.array()].astype(np.longlong)
            )

        self.forests = StoredForests(
            running.map_indices(build_shape, len(pairs_to_align), "Deriving the pairs")
        )
        rows = self.forests.keys
        sources = self.grammar.sources.take(self.grammar.source_ids[rows])
        self.sizes = sources.count(sources.values & KIND_MASK == Kind.OPEN)
        self._roots = sources.values[sources.starts[:-1]]
        self._size_root_groups = np.unique(self.sizes << 32 | self._roots, return_inverse=True)[1]
        self.initial_counts = self.grammar.columns.counts.values[rows]
        self._layouts: dict[int, _Layout] = {}

    def maximize_plain(self, counts: Floats) -> Floats:
        return em.compute_log_frequencies(counts, self._roots)

    def maximize_size_corrected(self, counts: Floats) -> Floats:
        exponents = self.sizes - 1
        size_weights = em.compute_log_frequencies(
            np.bincount(exponents, counts * exponents).astype(float)
        )
        return (
            em.compute_log_frequencies(counts, self._size_root_groups)
            + exponents * size_weights[exponents]
        )

    def align_pair(self, pair_index: int, weights: Floats) -> Alignment | None:
        """Return the links of the Viterbi derivation of pair `pair_index`, or None."""
        if (forest := self.forests.build_forest(pair_index, weights)) is None:
            return None
        rules = iter(forest.edges.origins.array()[find_best_edges(forest)].tolist())
        return Alignment(tuple(self._compute_yield(rules)[2]))

    def _compute_yield(self, rules: Iterator[int]) -> tuple[int, int, list[Link]]:
        """Consume a subderivation from the preorder `rules`; return its side lengths and links."""
        if (rule_index := next(rules)) not in self._layouts:
            self._layouts[rule_index] = self._compute_layout(rule_index)
        sides, rule_links, rank = self._layouts[rule_index]
        children = [self._compute_yield(rules) for _ in range(rank)]
        lengths, word_positions, child_starts = (
            [0, 0],
            (list[int](), list[int]()),
            [[0, 0] for _ in children],
        )
        for side, leaves in enumerate(sides):
            for child in leaves:
                if child is None:
                    word_positions[side].append(lengths[side])
                else:
                    child_starts[child][side] = lengths[side]
                lengths[side] += 1 if child is None else children[child][:2][side]
        links = [(word_positions[0][i], word_positions[1][j]) for i, j in rule_links]
        for (source_offset, target_offset), (*_, child_links) in zip(
            child_starts, children, strict=True
        ):
            links += [(i + source_offset, j + target_offset) for i, j in child_links]
        return lengths[0], lengths[1], links

    def _compute_layout(self, rule_index: int) -> _Layout:
        rule = self.grammar[int(self.forests.keys[rule_index])]
        sides = [
            [leaf.child if isinstance(leaf, Variable) else None for leaf in side.leaves]
            for side in rule.sides
        ]
        return sides, rule.links, rule.rank


def realign(
    pairs: Sequence[SentencePair],
    pairs_to_align: Sequence[SentencePair],
    iterations: int = DEFAULT_ITERATIONS,
    corrects_size: bool = True,
    running: em.Running | None = None,
) -> list[Alignment | None]:
    """Return a new alignment for each of `pairs_to_align`, using the minimal rules of `pairs`.

    A pair with no derivation gets None.
    """
    running = running or em.Running()
    realigner = Realigner(pairs, pairs_to_align, running)
    if not len(realigner.initial_counts):
        return [None] * len(pairs_to_align)
    maximize = realigner.maximize_size_corrected if corrects_size else realigner.maximize_plain
    weights = maximize(
        em.run_em(
            realigner.forests,
            realigner.initial_counts,
            maximize,
            iterations,
            "Re-alignment",
            running,
        )
    )
    return running.map_indices(
        lambda pair_index: realigner.align_pair(pair_index, weights),
        len(pairs_to_align),
        "Finding the best alignments",
    )


def extract_minimal_grammar(pairs: Sequence[SentencePair]) -> Grammar:
    """Return the minimal rules of `pairs`, each with its count and its most frequent alignment."""
    instances, token_texts = extract_instances(pairs, False, _MINIMAL)
    sources, targets, links = instances.get_rows()
    if not len(sources):
        raise EspalierError(
            "re-alignment needs pairs with trees and alignments, and there are none"
        )
    keys = np.column_stack([column.compute_digests() for column in (sources, targets, links)])
    keys, first_rows, counts = np.unique(keys, axis=0, return_index=True, return_counts=True)
    rule_ids = np.append(0, (keys[1:, :2] != keys[:-1, :2]).any(1).cumsum())
    most_frequent = np.lexsort((first_rows, -counts, rule_ids))[
        np.flatnonzero(np.diff(rule_ids, prepend=-1))
    ]
    rows, empty_rows = first_rows[most_frequent], links.take(np.full(len(most_frequent), -1))
    no_values, rule_counts = (
        Ragged(empty_rows.starts, np.zeros(0)),
        Ragged.from_matrix(np.bincount(rule_ids, counts)[:, None]),
    )
    columns = RuleColumns(
        targets.take(rows), empty_rows, no_values, rule_counts, links.take(rows), empty_rows
    )
    starts = np.arange(len(rows) + 1, dtype=np.int32)
    return Grammar.assemble(
        token_texts, (), sources.take(rows), starts, columns, Provenance("extracted")
    )
