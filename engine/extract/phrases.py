"""Phrase pairs (Och and Ney 2004), and Hiero rules (Chiang 2007).

A phrase pair is a consistent source span with a target span that contains its links and no others.
A Hiero rule is a phrase pair with smaller ones removed as *holes*, which must not be adjacent in
the source and must leave at least one link. The rules of one phrase pair share its count of 1.
"""

from __future__ import annotations

import cython

from engine.core.lists import IntList
from engine.extract.encoding import EncodedCorpus
from engine.extract.extractor import Extractor, resolve_limit
from engine.extract.settings import HieroSettings
from engine.grammar import packing

LABEL = "X"


class PhraseExtractor(Extractor):
    def __init__(self, corpus: EncodedCorpus, settings: HieroSettings) -> None:
        super().__init__(corpus)
        self.label, self.is_loose = (
            corpus.vocabulary[LABEL] << packing.KIND_BITS,
            not settings.tight,
        )
        self.max_length, self.min_hole = resolve_limit(settings.max_length), settings.min_hole or 1
        self.max_variables = resolve_limit(settings.max_variables)
        self.max_symbols, self.max_words = map(
            resolve_limit, (settings.max_symbols, settings.max_words)
        )
        # Phrases are sorted by source start, which indexes `phrase_offsets`, then by length.
        self.phrase_offsets, self.source_starts, self.source_ends = IntList(), IntList(), IntList()
        self.target_starts, self.target_ends, self.holes = IntList(), IntList(), IntList()

    def extract_pair(self) -> cython.int:
        self.phrase_offsets.size = self.source_starts.size = self.source_ends.size = (
            self.target_starts.size
        ) = self.target_ends.size = 0
        source_length: cython.int = len(self.source)
        for start in range(source_length):
            self.phrase_offsets.append(self.source_starts.size)
            for end in range(start + 1, min(start + self.max_length, source_length) + 1):
                is_tight = self.count_source_links(start, start + 1) and self.count_source_links(
                    end - 1, end
                )
                if (is_tight or self.is_loose) and self.project_span(start, end):
                    self.add_phrases(start, end)
        self.phrase_offsets.append(self.source_starts.size)
        for phrase in range(self.source_starts.size):
            start, end = self.source_starts.data[phrase], self.source_ends.data[phrase]
            first_instance, target_length = (
                self.instances.pair_indices.size,
                self.target_ends.data[phrase] - self.target_starts.data[phrase],
            )
            self.cut_holes(
                phrase, start, self.count_source_links(start, end), end - start, target_length
            )
            self.instances.share_count(first_instance)
        return 0

    def add_phrases(self, start: cython.int, end: cython.int) -> cython.int:
        """Add the phrase pairs of the source span [`start`, `end`), which was just projected.

        In loose mode, the target span is also extended over adjacent unaligned words.
        """
        target_start = self.projection_start
        while (
            target_start >= 0
            and not self.count_target_links(target_start, self.projection_start)
            and (self.is_loose or target_start == self.projection_start)
        ):
            max_target_end = min(
                target_start + self.max_length,
                len(self.target) if self.is_loose else self.projection_end,
            )
            for target_end in range(self.projection_end, max_target_end + 1):
                if self.count_target_links(self.projection_end, target_end):
                    break
                self.source_starts.append(start)
                self.source_ends.append(end)
                self.target_starts.append(target_start)
                self.target_ends.append(target_end)
            target_start -= 1
        return 0

    def cut_holes(
        self,
        phrase: cython.int,
        min_hole_start: cython.int,
        link_count: cython.int,
        source_length: cython.int,
        target_length: cython.int,
    ) -> cython.int:
        """Write `phrase` with the current `holes`, then add holes from `min_hole_start` on.

        `link_count` and the two lengths count the links and words outside the current holes.
        """
        end, holes = self.source_ends.data[phrase], self.holes
        symbol_count = source_length + holes.size
        if symbol_count <= self.max_symbols and max(source_length, target_length) <= self.max_words:
            self.write_rule(phrase)
        if holes.size == self.max_variables or min_hole_start >= end:
            return 0
        # A later hole cannot remove the symbols that lie before it.
        hole_start_limit = min(end, end - symbol_count + self.max_symbols)
        for hole in range(
            self.phrase_offsets.data[min_hole_start],
            self.phrase_offsets.data[max(hole_start_limit, min_hole_start)],
        ):
            hole_start, hole_end = self.source_starts.data[hole], self.source_ends.data[hole]
            if (
                hole_end > end
                or hole_end - hole_start < self.min_hole
                or not self.is_valid_hole(hole, phrase)
            ):
                continue
            if remaining_links := link_count - self.count_source_links(hole_start, hole_end):
                holes.append(hole)
                hole_target_length = self.target_ends.data[hole] - self.target_starts.data[hole]
                self.cut_holes(
                    phrase,
                    hole_end + 1,
                    remaining_links,
                    source_length - (hole_end - hole_start),
                    target_length - hole_target_length,
                )
                holes.size -= 1
        return 0

    def is_valid_hole(self, hole: cython.int, phrase: cython.int) -> cython.bint:
        """Return whether the target span of `hole` is in `phrase` and overlaps no other hole."""
        target_start, target_end = self.target_starts.data[hole], self.target_ends.data[hole]
        for hole_index in range(self.holes.size):
            other_hole = self.holes.data[hole_index]
            if (
                target_start < self.target_ends.data[other_hole]
                and self.target_starts.data[other_hole] < target_end
            ):
                return False
        return (
            self.target_starts.data[phrase] <= target_start
            and target_end <= self.target_ends.data[phrase]
        )

    def write_rule(self, phrase: cython.int) -> cython.int:
        holes, position = self.holes, self.source_starts.data[phrase]
        for child in range(holes.size):
            for word in range(position, self.source_starts.data[holes.data[child]]):
                self.write_source_word(word)
            self.instances.sources.append(self.label | packing.VARIABLE)
            position = self.source_ends.data[holes.data[child]]
        for word in range(position, self.source_ends.data[phrase]):
            self.write_source_word(word)
        self.instances.sources.append(self.label | packing.HEAD)
        position = self.target_starts.data[phrase]
        while position < self.target_ends.data[phrase]:
            for child in range(holes.size):
                if self.target_starts.data[holes.data[child]] == position:
                    self.write_reference(child)
                    position = self.target_ends.data[holes.data[child]]
                    break
            else:
                self.write_target_word(position)
                position += 1
        return self.finish_instance(-1)
