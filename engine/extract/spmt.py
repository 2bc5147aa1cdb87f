"""SPMT model 1 (Marcu, Wang, Echihabi and Knight 2006): the smallest rule for each phrase.

The phrase is on the side without trees, and is consistent with the words that it is aligned to. Its
rule is rooted at the lowest frontier node that dominates those words, and each highest frontier
node beside them is a variable. Any other aligned word that the rule includes must be contiguous
with the phrase, or there is no rule. Unaligned words outside that contiguous span attach to a
variable or to a higher rule.
"""

from __future__ import annotations

from dataclasses import replace

import cython

from engine.core.table import Table
from engine.extract.composer import Composer
from engine.extract.encoding import EncodedCorpus
from engine.extract.extractor import resolve_limit
from engine.extract.settings import SpmtSettings


class SpmtExtractor(Composer):
    """Adds SPMT rules to the GHKM rules. A rule that both produce at one node counts once."""

    def __init__(self, corpus: EncodedCorpus, settings: SpmtSettings) -> None:
        super().__init__(
            corpus, replace(settings, compose=1) if settings.compose == 0 else settings
        )
        self.max_length, self.seen_digests = resolve_limit(settings.max_length), Table()
        if settings.compose == 0:
            self.max_target_words = 0

    def extract_pair(self) -> cython.int:
        first_instance = self.instances.pair_indices.size
        Composer.extract_pair(self)
        self.ruleless_node_count = 0  # Most such nodes get a rule below.
        self.seen_digests.clear()
        for instance in range(first_instance, self.instances.pair_indices.size):
            self.seen_digests.intern_key(self.instances.compute_digest(instance))
        source_length: cython.int = len(self.source)
        for start in range(source_length):
            for end in range(
                start + 1, source_length + 1 if self.count_source_links(start, start + 1) else 0
            ):
                if self.count_source_links(end - 1, end) and self.project_span(start, end):
                    if self.projection_end - self.projection_start > self.max_length:
                        break
                    self.write_phrase_rules(start, end, self.projection_start, self.projection_end)
        return 0

    def write_phrase_rules(
        self, start: cython.int, end: cython.int, target_start: cython.int, target_end: cython.int
    ) -> cython.int:
        """Write a rule for each phrase that is aligned to exactly the source span [`start`, `end`).

        [`target_start`, `target_end`) is the projection of that span.
        """
        word_offsets = self.word_offsets
        for node in range(len(self.labels)):
            node_start, node_end = word_offsets.data[node], word_offsets.data[self.ends[node]]
            self.is_joined.data[node] = node_start < end and start < node_end
            if self.is_frontier.data[node] and node_start <= start and end <= node_end:
                self.top = node
        self.index_variables()
        phrase_start = target_start if self.variables.size <= self.max_variables else -1
        while phrase_start >= 0 and not self.count_target_links(phrase_start, target_start):
            for phrase_end in range(
                target_end, min(phrase_start + self.max_length, len(self.target)) + 1
            ):
                if not self.count_target_links(target_end, phrase_end):
                    self.write_phrase_rule(phrase_start, phrase_end)
            phrase_start -= 1
        self.clear_variables()
        for node in range(len(self.labels)):
            self.is_joined.data[node] = False
        return 0

    def write_phrase_rule(self, target_start: cython.int, target_end: cython.int) -> cython.int:
        """Write the rule for the phrase [`target_start`, `target_end`), if it exists and is new."""
        start = min(self.span_starts.data[self.top], target_start)
        end = max(self.span_ends.data[self.top], target_end)
        position, first_variable_start, after_last_variable_start = start, end, start
        while position < end:
            if (child := self.variable_by_position.data[position]) >= 0:
                first_variable_start, after_last_variable_start = (
                    min(first_variable_start, position),
                    position + 1,
                )
                position = self.span_ends.data[self.variables.data[child]]
                continue
            if self.count_target_links(position, position + 1):
                target_start, target_end = (
                    min(target_start, position),
                    max(target_end, position + 1),
                )
            position += 1
        if self.top == 0:  # Only a variable can take the sentence's outer words from the root.
            target_start, target_end = (
                target_start if first_variable_start < target_start else start,
                target_end if after_last_variable_start > target_end else end,
            )
        for position in range(target_start, target_end):
            if self.variable_by_position.data[position] >= 0:
                return 0
        for position in range(start, end):
            self.is_dropped.data[position] = not target_start <= position < target_end
        first_instance, seen_count = self.instances.pair_indices.size, self.seen_digests.size
        self.write_rule(start, end)
        if (
            self.instances.pair_indices.size > first_instance
            and self.seen_digests.intern_key(self.instances.compute_digest(first_instance))
            < seen_count
        ):
            self.instances.drop_last()
        for position in range(start, end):
            self.is_dropped.data[position] = False
        return 0
