"""The derivations of a pair under an inversion transduction grammar (Wu 1997).

    X -> [X X]      straight: both sides have the children in the same order
    X -> <X X>      inverted: the target reverses their order
    X -> e/f        a *leaf*

A leaf is a word of each side, or a single word. Given one-to-one links, it may be any consistent
phrase pair that contains at most one link (Zhang, Quirk, Moore and Gildea 2008).

A *cell* (s, t, u, v) is the source span [s, t) with the target span [u, v). Weights are indexed in
this order: straight, inverted, each word pair, each longer phrase pair.
"""

from __future__ import annotations

import cython

from engine.core import table, views
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.core.table import Table
from engine.forest.forest import Forest, ForestBuilder
from engine.forest.stored import get_empty_rules
from engine.learn.bitext import Bitext
from engine.learn.tic_tac_toe import TicTacToe

STRAIGHT, INVERTED, FIRST_LEAF = range(3)
_FIRST_LEAF = cython.declare(cython.int, FIRST_LEAF)
MAX_EDGES = cython.declare(cython.int, 4_000_000)
"""About 300 MB. Model 1 prunes little in a pair whose words occur only with each other."""

# The record of a phrase pair in `ItgParser.phrase_cells`.
_PAIR_INDEX = cython.declare(cython.const[cython.int], 0)
_SOURCE_START = cython.declare(cython.const[cython.int], 1)
_SOURCE_END = cython.declare(cython.const[cython.int], 2)
_TARGET_START = cython.declare(cython.const[cython.int], 3)
_TARGET_END = cython.declare(cython.const[cython.int], 4)
PHRASE_CELL_SIZE = 5
_PHRASE_CELL_SIZE = cython.declare(cython.int, PHRASE_CELL_SIZE)


@cython.final
@cython.cclass
class ItgParser:
    """After a forest is built, `cells` holds (s, t, u, v) for each of its builder's node IDs."""

    cells = cython.declare(IntList, visibility="readonly")
    pruner = cython.declare(TicTacToe, visibility="readonly")
    phrase_cells = cython.declare(IntList, visibility="readonly")
    """Five integers per longer phrase pair: the first pair that contains it, and its cell there."""
    bitext: Bitext
    thresholds: tuple[float, float]
    aligned_targets: Ragged | None
    max_phrase_length: cython.int
    first_phrase_weight: cython.int
    phrases: Table
    # State of the current sentence pair.
    source: views.ReadInts
    target: views.ReadInts
    aligned_target: views.ReadInts
    source_link_offsets: IntList
    target_link_offsets: IntList
    node_ids: IntList
    is_filled: IntList
    builder: ForestBuilder

    def __init__(
        self,
        bitext: Bitext,
        thresholds: tuple[float, float],
        aligned_targets: Ragged | None = None,
        max_phrase_length: cython.int = 1,
    ) -> None:
        """`aligned_targets` holds the target position of each source word, or -1."""
        self.bitext, self.thresholds, self.aligned_targets, self.max_phrase_length = (
            bitext,
            thresholds,
            aligned_targets,
            max_phrase_length,
        )
        self.pruner, self.first_phrase_weight = TicTacToe(bitext), FIRST_LEAF + len(bitext.counts)
        self.phrases, self.phrase_cells = Table(), IntList()
        self.cells, self.node_ids, self.is_filled = IntList(), IntList(), IntList()

    def __reduce__(self) -> tuple[object, ...]:
        arguments = self.bitext, self.thresholds, self.aligned_targets, self.max_phrase_length
        return ItgParser, arguments, self.phrase_cells.array()

    def __setstate__(self, phrase_cells: views.ReadInts) -> None:
        self.add_known_phrases(phrase_cells)

    def __len__(self) -> int:
        return len(self.bitext.sources)

    def add_phrases(self, pair_index: cython.int) -> None:
        """Assign IDs to the unpruned phrase pairs of pair `pair_index`.

        A phrase pair without an ID is never a leaf.
        """
        self.load_pair(pair_index)
        pruner = self.pruner
        pruner.prune(pair_index, self.thresholds[0], self.thresholds[1])
        for s in range(pruner.rows - 1):
            for t in range(s + 1, min(s + self.max_phrase_length + 1, pruner.rows)):
                for u in range(pruner.columns - 1):
                    for v in range(
                        u + 1 + (t == s + 1), min(u + self.max_phrase_length + 1, pruner.columns)
                    ):
                        if pruner.is_kept(s, t, u, v) and self.is_allowed(s, t, u, v):
                            self.add_phrase(pair_index, s, t, u, v)

    def add_known_phrases(self, cells: views.ReadInts) -> None:
        """Assign IDs to the phrase pairs in `cells`, which is another parser's `phrase_cells`."""
        for phrase in range(len(cells) // _PHRASE_CELL_SIZE):
            offset = _PHRASE_CELL_SIZE * phrase
            pair_index = cells[offset + _PAIR_INDEX]
            if phrase == 0 or pair_index != cells[offset - _PHRASE_CELL_SIZE + _PAIR_INDEX]:
                self.source = self.bitext.sources[pair_index]
                self.target = self.bitext.targets[pair_index]
            self.add_phrase(
                pair_index,
                cells[offset + _SOURCE_START],
                cells[offset + _SOURCE_END],
                cells[offset + _TARGET_START],
                cells[offset + _TARGET_END],
            )

    def build_forest(self, pair_index: cython.int, weights: views.ReadFloats) -> Forest | None:
        """Return the forest of pair `pair_index` under `weights`, or None past `MAX_EDGES`.

        The thresholds are relaxed for as long as pruning leaves no derivation.
        """
        self.load_pair(pair_index)
        for exponent in 1, 1.5, 2, 4, 1000:
            self.pruner.prune(
                pair_index, self.thresholds[0] ** exponent, self.thresholds[1] ** exponent
            )
            if (root := self.parse_pair(weights)) >= 0:
                return self.builder.build(root)
            if self.builder.next_edges.size > MAX_EDGES:
                break
        return None

    @cython.cfunc
    def load_pair(self, pair_index: cython.int) -> cython.int:
        self.source, self.target = self.bitext.sources[pair_index], self.bitext.targets[pair_index]
        if self.aligned_targets is not None:
            self.aligned_target = self.aligned_targets[pair_index]
            self.source_link_offsets, self.target_link_offsets = (
                IntList(1),
                IntList(len(self.target)),
            )
            for word in range(len(self.aligned_target)):
                self.source_link_offsets.append(
                    self.source_link_offsets.data[word] + (self.aligned_target[word] >= 0)
                )
                for position in range(
                    self.aligned_target[word] + 1 or len(self.target), len(self.target)
                ):
                    self.target_link_offsets.data[position] += 1
        return 0

    @cython.cfunc
    def parse_pair(self, weights: views.ReadFloats) -> cython.int:
        """Fill the chart bottom-up, and return the node ID of the root, or -1."""
        pruner, rows, columns = self.pruner, self.pruner.rows, self.pruner.columns
        self.builder, self.cells.size = ForestBuilder(get_empty_rules()), 0
        _reset_list(self.node_ids, pruner.votes.size, -1)
        _reset_list(self.is_filled, rows * rows, False)
        for source_length in range(rows):
            for target_length in range(source_length == 0, columns):
                if self.builder.next_edges.size > MAX_EDGES:
                    return -1
                for s in range(
                    rows - source_length
                    if source_length * target_length or source_length + target_length == 1
                    else 0
                ):
                    for u in range(columns - target_length):
                        if source_length + target_length == 1 or pruner.is_kept(
                            s, s + source_length, u, u + target_length
                        ):
                            self.fill_cell(s, s + source_length, u, u + target_length, weights)
        return self.node_ids.data[pruner.get_cell_index(0, rows - 1, 0, columns - 1)]

    @cython.cfunc
    def fill_cell(
        self, s: cython.int, t: cython.int, u: cython.int, v: cython.int, weights: views.ReadFloats
    ) -> cython.int:
        """Add the leaf edge and the binary edges of a cell, and its node if it has any edge."""
        pruner, node_ids, builder = self.pruner, self.node_ids, self.builder
        head, edges_before = self.cells.size // 4, builder.next_edges.size
        if (weight_index := self.get_leaf_weight_index(s, t, u, v)) >= 0:
            builder.add_edge(head, 0, 1, weights[weight_index], weight_index)
        for source_split in range(s, t + 1):
            if not (
                self.is_filled.data[s * pruner.rows + source_split]
                and self.is_filled.data[source_split * pruner.rows + t]
            ):
                continue
            for target_split in range(u, v + 1):
                for inverted in range(2):
                    left = pruner.get_cell_index(
                        s,
                        source_split,
                        target_split if inverted else u,
                        v if inverted else target_split,
                    )
                    right = pruner.get_cell_index(
                        source_split,
                        t,
                        u if inverted else target_split,
                        target_split if inverted else v,
                    )
                    if node_ids.data[left] >= 0 and node_ids.data[right] >= 0:
                        builder.add_tail(node_ids.data[left])
                        builder.add_tail(node_ids.data[right])
                        builder.add_edge(head, 0, 1, weights[inverted], inverted)
        if builder.next_edges.size > edges_before:
            (
                node_ids.data[pruner.get_cell_index(s, t, u, v)],
                self.is_filled.data[s * pruner.rows + t],
            ) = (
                head,
                True,
            )
            self.cells.append(s)
            self.cells.append(t)
            self.cells.append(u)
            self.cells.append(v)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_leaf_weight_index(
        self, s: cython.int, t: cython.int, u: cython.int, v: cython.int
    ) -> cython.int:
        """Return the index of the cell's weight as a leaf, or -1 if it cannot be a leaf."""
        if max(t - s, v - u) > self.max_phrase_length or not self.is_allowed(s, t, u, v):
            return -1
        if max(t - s, v - u) == 1:
            return _FIRST_LEAF + self.pruner.get_word_pair_id(t * (t - s), v * (v - u))
        phrase = self.phrases.get(self.compute_digest(s, t, u, v))
        return -1 if phrase < 0 else self.first_phrase_weight + phrase

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_allowed(self, s: cython.int, t: cython.int, u: cython.int, v: cython.int) -> cython.bint:
        """Return whether the cell is consistent with the links and contains at most one of them."""
        if self.aligned_targets is None:
            return True
        link_count = self.source_link_offsets.data[t] - self.source_link_offsets.data[s]
        for word in range(s, t):
            if self.aligned_target[word] >= 0 and not u <= self.aligned_target[word] < v:
                return False
        return (
            link_count <= 1
            and link_count == self.target_link_offsets.data[v] - self.target_link_offsets.data[u]
        )

    @cython.cfunc
    def add_phrase(
        self, pair_index: cython.int, s: cython.int, t: cython.int, u: cython.int, v: cython.int
    ) -> cython.int:
        phrase = self.phrases.intern_key(self.compute_digest(s, t, u, v))
        if _PHRASE_CELL_SIZE * phrase == self.phrase_cells.size:
            for value in pair_index, s, t, u, v:
                self.phrase_cells.append(value)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def compute_digest(
        self, s: cython.int, t: cython.int, u: cython.int, v: cython.int
    ) -> cython.longlong:
        digest = table.extend_digest(0, t - s)
        for word in range(s + 1, t + 1):
            digest = table.extend_digest(digest, self.source[word])
        for word in range(u + 1, v + 1):
            digest = table.extend_digest(digest, self.target[word])
        return digest


@cython.cfunc
def _reset_list(values: IntList, size: cython.int, value: cython.int) -> cython.int:
    values.size = 0
    values.reserve(size)
    for offset in range(size):
        values.data[offset] = value
    return 0
