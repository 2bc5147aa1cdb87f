"""Tic-tac-toe pruning: selects the cells of a pair to parse (Zhang and Gildea 2005).

A *cell* is a span of each side: source [s, t) and target [u, v). Its figure of merit is the Model 1
score when the words inside it are generated only from inside, and those outside only from outside,
divided by the unconstrained score. A span is kept if its best cell reaches a threshold, and a cell
if it is close enough to the best of its span, in both directions.
"""

from __future__ import annotations

import cython

from engine.core.lists import FloatList, IntList
from engine.learn.bitext import Bitext


class TicTacToe:
    def __init__(self, bitext: Bitext) -> None:
        self.matrix_starts, self.word_pair_ids = (
            bitext.word_pair_ids.starts,
            bitext.word_pair_ids.values,
        )
        self.source_lengths, self.target_lengths = bitext.sources.lengths, bitext.targets.lengths
        self.forward, self.backward = bitext.forward, bitext.backward
        self.votes, self.prefix_sums, self.suffix_sums = IntList(), FloatList(), FloatList()
        self.inside_factors, self.outside_factors, self.suffix_products = (
            FloatList(),
            FloatList(),
            FloatList(),
        )

    def prune(
        self, pair_index: cython.int, span_threshold: cython.double, cell_threshold: cython.double
    ) -> None:
        """Score the cells of pair `pair_index`. A cell gets a vote per direction that keeps it."""
        self.matrix_start = self.matrix_starts[pair_index]
        self.rows, self.columns = self.source_lengths[pair_index], self.target_lengths[pair_index]
        self.votes.size = 0
        self.votes.reserve(self.get_cell_index(self.rows, 0, 0, 0))
        for cell in range(self.votes.size):
            self.votes.data[cell] = 0
        self.add_votes(False, span_threshold, cell_threshold)
        self.add_votes(True, span_threshold, cell_threshold)

    def is_kept(self, s: cython.int, t: cython.int, u: cython.int, v: cython.int) -> cython.bint:
        """Return whether the cell of source span [`s`, `t`) and target span [`u`, `v`) is kept."""
        return self.votes.data[self.get_cell_index(s, t, u, v)] == 2

    def get_cell_index(
        self, s: cython.int, t: cython.int, u: cython.int, v: cython.int
    ) -> cython.int:
        return ((s * self.rows + t) * self.columns + u) * self.columns + v

    def get_word_pair_id(self, row: cython.int, column: cython.int) -> cython.int:
        """Return the word pair ID for source position `row` and target position `column`.

        Positions count from 1, since position 0 is NULL.
        """
        return self.word_pair_ids[self.matrix_start + row * self.columns + column]

    def add_votes(
        self, backwards: cython.bint, span_threshold: cython.double, cell_threshold: cython.double
    ) -> cython.int:
        """Add a vote to each cell that passes both thresholds in one direction of Model 1.

        The best cell of a span is found by a Viterbi pass over the generated words, whose three
        states are before, inside and after the cell.
        """
        given_length, generated_length = (
            (self.columns, self.rows) if backwards else (self.rows, self.columns)
        )
        self.compute_partial_sums(backwards, given_length, generated_length)
        inside_factors, outside_factors, suffix_products = (
            self.inside_factors,
            self.outside_factors,
            self.suffix_products,
        )
        for start in range(given_length - 1):
            for end in range(start + 1, given_length):
                before_score, inside_score, after_score = 1.0, 0.0, 0.0
                for word in range(1, generated_length):
                    offset = word * given_length
                    null_mass, prefix_mass = (
                        self.prefix_sums.data[offset],
                        self.prefix_sums.data[offset + start],
                    )
                    inside_factors.data[word] = null_mass + max(
                        self.prefix_sums.data[offset + end] - prefix_mass, 0
                    )
                    outside = outside_factors.data[word] = (
                        prefix_mass + self.suffix_sums.data[offset + end]
                    )
                    after_score = max(inside_score, after_score) * outside
                    inside_score, before_score = (
                        max(before_score, inside_score) * inside_factors.data[word],
                        before_score * outside,
                    )
                if (best_score := max(inside_score, after_score)) < span_threshold:
                    continue
                suffix_products.data[generated_length - 1], before_score = 1, 1
                for word in range(generated_length - 1, 0, -1):
                    suffix_products.data[word - 1] = (
                        suffix_products.data[word] * outside_factors.data[word]
                    )
                for generated_start in range(generated_length - 1):
                    inside_score, before_score = (
                        before_score,
                        before_score * outside_factors.data[generated_start + 1],
                    )
                    for generated_end in range(generated_start + 1, generated_length):
                        inside_score *= inside_factors.data[generated_end]
                        if (
                            inside_score * suffix_products.data[generated_end]
                            < best_score * cell_threshold
                        ):
                            continue
                        if backwards:
                            self.votes.data[
                                self.get_cell_index(generated_start, generated_end, start, end)
                            ] += 1
                        else:
                            self.votes.data[
                                self.get_cell_index(start, end, generated_start, generated_end)
                            ] += 1
        return 0

    def compute_partial_sums(
        self, backwards: cython.bint, given_length: cython.int, generated_length: cython.int
    ) -> cython.int:
        """Split the normalized probability of each generated word at each given position.

        `prefix_sums` gets the mass from NULL and the words up to the position, and `suffix_sums`
        the remainder. Both lengths include NULL.
        """
        prefix_sums, suffix_sums = self.prefix_sums, self.suffix_sums
        for float_list in (
            prefix_sums,
            suffix_sums,
            self.inside_factors,
            self.outside_factors,
            self.suffix_products,
        ):
            buffer: FloatList = float_list
            buffer.size = 0
            buffer.reserve(given_length * generated_length)
        for word in range(1, generated_length):
            offset, total = word * given_length, 0.0
            for position in range(given_length):
                if backwards:
                    suffix_sums.data[offset + position] = self.backward[
                        self.get_word_pair_id(word, position)
                    ]
                else:
                    suffix_sums.data[offset + position] = self.forward[
                        self.get_word_pair_id(position, word)
                    ]
                total = prefix_sums.data[offset + position] = (
                    total + suffix_sums.data[offset + position]
                )
            suffix_sum = 0.0
            for position in range(given_length - 1, -1, -1):
                prefix_sums.data[offset + position] /= total
                suffix_sums.data[offset + position], suffix_sum = (
                    suffix_sum / total,
                    suffix_sum + suffix_sums.data[offset + position],
                )
        return 0
