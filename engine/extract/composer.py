"""GHKM rule extraction from an aligned tree (Galley et al. 2004, 2006).

A node's *span* runs from the first to the last target word aligned to its words. It is a *frontier*
node if no link from outside it ends in that span. The frontier nodes cut the tree into minimal
rules, and a composed rule is a connected set of those: its root (`top`), and the frontier nodes
that are *joined* to it.

Only the span of the tree's root is extended, to the whole sentence, so an unaligned target word
attaches to the highest rule that can contain it. With `attach="all"`, the word may also attach to
an adjacent variable, or be included from just outside the span of `top`.
"""

from __future__ import annotations

from collections.abc import Iterable

import cython

from engine.core.lists import IntList
from engine.extract.encoding import EncodedCorpus
from engine.extract.extractor import Extractor, resolve_limit
from engine.extract.settings import GhkmSettings
from engine.grammar import packing
from engine.grammar.grammar import BAR

MAX_ATTACHMENTS = 1000
"""A fragment whose unaligned words have more attachments than this gets only the highest one."""

# The record of an unaligned run.
_RUN_START = cython.declare(cython.const[cython.int], 0)
_MAX_KEPT_START = cython.declare(cython.const[cython.int], 1)
_MIN_KEPT_END = cython.declare(cython.const[cython.int], 2)
_RUN_END = cython.declare(cython.const[cython.int], 3)
_RUN_SIZE = cython.declare(cython.const[cython.int], 4)


class Composer(Extractor):
    def __init__(self, corpus: EncodedCorpus, settings: GhkmSettings) -> None:
        super().__init__(corpus)
        self.max_rules, self.max_nodes = map(resolve_limit, (settings.compose, settings.max_nodes))
        self.max_variables = resolve_limit(settings.max_variables)
        self.max_words = self.max_target_words = resolve_limit(settings.max_words)
        self.attaches_all, self.ruleless_node_count, self.attachment_overflow_count = (
            settings.attach == "all",
            0,
            0,
        )
        self.is_bar = IntList(len(corpus.vocabulary))
        if settings.tree_binarization != "none" and settings.max_nodes is not None:
            self.is_bar.array()[:] = [name.endswith(BAR) for name in corpus.vocabulary.strings]
        self.variables, self.open_node_ends, self.unaligned_runs = IntList(), IntList(), IntList()

    def get_omission_counts(self) -> dict[str, int]:
        return {
            "frontier nodes with no rule within the size limits": self.ruleless_node_count,
            (
                f"rules with more than {MAX_ATTACHMENTS:,} attachments of unaligned words, for "
                "which only the highest attachment was kept"
            ): self.attachment_overflow_count,
        }

    def compute_frontier_spans(self) -> dict[int, tuple[int, int]]:
        """Return the target span of each frontier node of the corpus's first pair, in preorder."""
        if not self.load_pair(0):
            return {}
        self.find_frontier()
        return {
            node: (self.span_starts.data[node], self.span_ends.data[node])
            for node in range(self.is_frontier.size)
            if self.is_frontier.data[node]
        }

    def write_composed_rule(self, nodes: Iterable[int]) -> None:
        """Write the rule that composes the minimal rules at `nodes`, which must be connected.

        Call `compute_frontier_spans` first.
        """
        self.top = min(nodes)
        self.is_joined.array()[list(nodes)] = True
        self.index_variables()
        self.write_rule(self.span_starts.data[self.top], self.span_ends.data[self.top])
        self.clear_variables()
        self.is_joined.array()[:] = False

    def extract_pair(self) -> cython.int:
        self.find_frontier()
        for node in range(len(self.labels)):
            if self.is_frontier.data[node]:
                self.top, first_instance = node, self.instances.pair_indices.size
                self.is_joined.data[node] = True
                size = self.minimal_sizes.data[node] + self.is_bar.data[self.labels[node]]
                word_counts = (
                    self.minimal_source_lengths.data[node],
                    self.minimal_target_lengths.data[node],
                )
                self.compose_rules(node + 1, 1, size, 0, word_counts[0], word_counts[1])
                self.is_joined.data[node] = False
                self.ruleless_node_count += self.instances.pair_indices.size == first_instance
        return 0

    def find_frontier(self) -> cython.int:
        """Mark the frontier nodes of the current pair, and compute their spans and rule sizes."""
        starts = self.corpus.labels.starts
        nodes = slice(starts.item(self.pair_index), starts.item(self.pair_index + 1))
        self.labels, self.ends = self.corpus.labels.values[nodes], self.corpus.ends[nodes]
        node_count: cython.int = len(self.labels)
        target_length: cython.int = len(self.target)
        self.word_offsets, self.span_starts, self.span_ends = (
            IntList(1),
            IntList(node_count),
            IntList(node_count),
        )
        self.is_frontier, self.is_joined = IntList(node_count), IntList(node_count)
        self.minimal_source_lengths, self.minimal_target_lengths = (
            IntList(node_count),
            IntList(node_count),
        )
        self.minimal_sizes = IntList(node_count)
        self.variable_by_position, self.is_dropped = (
            IntList(target_length, -1),
            IntList(target_length),
        )
        for node in range(node_count):
            self.word_offsets.append(self.word_offsets.data[node] + (self.ends[node] == node + 1))
        for node in range(node_count - 1, -1, -1):
            start, end = self.word_offsets.data[node], self.word_offsets.data[self.ends[node]]
            if self.ends[node] > node + 1 and self.project_span(start, end):
                self.is_frontier.data[node] = True
                self.span_starts.data[node] = self.projection_start if node else 0
                self.span_ends.data[node] = self.projection_end if node else target_length
                self.measure_minimal_rule(node)
        return 0

    def measure_minimal_rule(self, top: cython.int) -> cython.int:
        """Record the word counts and the size of the minimal rule at `top`.

        The size is the number of its nodes above the preterminals, excluding bar nodes.
        """
        target_length, node = self.span_ends.data[top] - self.span_starts.data[top], top
        while node < self.ends[top]:
            if node > top and self.is_frontier.data[node]:
                target_length -= self.span_ends.data[node] - self.span_starts.data[node]
                node = self.ends[node]
                continue
            descendant_word_count = (
                self.word_offsets.data[self.ends[node]] - self.word_offsets.data[node]
            )
            is_phrase: cython.bint = self.ends[node] - node - 1 > descendant_word_count
            self.minimal_sizes.data[top] += is_phrase and not self.is_bar.data[self.labels[node]]
            self.minimal_source_lengths.data[top] += self.ends[node] == node + 1
            node += 1
        # Unaligned words may still attach elsewhere, so they must not exclude a fragment.
        self.minimal_target_lengths.data[top] = 0 if self.attaches_all else target_length
        return 0

    def compose_rules(
        self,
        node: cython.int,
        rule_count: cython.int,
        size: cython.int,
        variable_count: cython.int,
        source_length: cython.int,
        target_length: cython.int,
    ) -> cython.int:
        """Write the rules in which each frontier node from `node` on is a variable or is joined.

        The other parameters are running totals for the partial rule, which the limits apply to.
        """
        if source_length > self.max_words or target_length > self.max_target_words:
            return 0
        while node < self.ends[self.top]:
            if not self.is_frontier.data[node]:
                node += 1
                continue
            if (
                rule_count < self.max_rules
                and size + self.minimal_sizes.data[node] <= self.max_nodes
            ):
                self.is_joined.data[node] = True
                self.compose_rules(
                    node + 1,
                    rule_count + 1,
                    size + self.minimal_sizes.data[node],
                    variable_count,
                    source_length + self.minimal_source_lengths.data[node],
                    target_length + self.minimal_target_lengths.data[node],
                )
                self.is_joined.data[node] = False
            variable_count += 1
            if variable_count > self.max_variables:
                return 0
            node = self.ends[node]
        self.index_variables()
        if self.attaches_all:
            self.write_attachments()
        else:
            self.write_rule(self.span_starts.data[self.top], self.span_ends.data[self.top])
        return self.clear_variables()

    def index_variables(self) -> cython.int:
        """Fill `variables` and `variable_by_position` for the current rule."""
        self.variables.size, node = 0, self.top
        while node < self.ends[self.top]:
            if self.is_frontier.data[node] and not self.is_joined.data[node]:
                self.variable_by_position.data[self.span_starts.data[node]] = self.variables.append(
                    node
                )
                node = self.ends[node]
            else:
                node += 1
        return 0

    def clear_variables(self) -> cython.int:
        for child in range(self.variables.size):
            self.variable_by_position.data[self.span_starts.data[self.variables.data[child]]] = -1
        return 0

    def write_attachments(self) -> cython.int:
        """Write the current rule once per attachment of unaligned words, sharing a count of 1."""
        start, end = self.span_starts.data[self.top], self.span_ends.data[self.top]
        while start and not self.count_target_links(start - 1, start):
            start -= 1
        while end < len(self.target) and not self.count_target_links(end, end + 1):
            end += 1
        self.unaligned_runs.size, first_instance = 0, self.instances.pair_indices.size
        attachment_count, word_count, position = 1.0, 0, start
        left_can_attach: cython.bint = self.top > 0
        while position < end:
            if (child := self.variable_by_position.data[position]) >= 0:
                position, left_can_attach = self.span_ends.data[self.variables.data[child]], True
            elif self.count_target_links(position, position + 1):
                position, word_count, left_can_attach = position + 1, word_count + 1, False
            else:
                run_start = position
                while position < end and not self.count_target_links(position, position + 1):
                    position += 1
                right_can_attach = (
                    self.top > 0
                    if position == end
                    else self.variable_by_position.data[position] >= 0
                )
                attachment_count *= self.add_unaligned_run(
                    run_start, position, left_can_attach, right_can_attach
                )
        if attachment_count <= MAX_ATTACHMENTS:
            self.attach_words(0, word_count, start, end)
        else:
            self.attachment_overflow_count += 1
            start, end = self.span_starts.data[self.top], self.span_ends.data[self.top]
            self.write_rule(start, end)
        self.instances.share_count(first_instance)
        return 0

    def add_unaligned_run(
        self,
        start: cython.int,
        end: cython.int,
        left_can_attach: cython.bint,
        right_can_attach: cython.bint,
    ) -> cython.int:
        """Record the unaligned words [`start`, `end`), and return the number of their attachments.

        The flags say whether a prefix or a suffix may attach outside this rule. The record is four
        integers: the inclusive ranges of the start and of the end of the words that the rule keeps.
        """
        self.unaligned_runs.append(start)
        self.unaligned_runs.append(end if left_can_attach else start)
        self.unaligned_runs.append(start if right_can_attach else end)
        self.unaligned_runs.append(end)
        return (
            1
            + (end - start)
            * (
                end - start + 1
                if left_can_attach and right_can_attach
                else 2 * (left_can_attach or right_can_attach)
            )
            // 2
        )

    def attach_words(
        self, offset: cython.int, word_count: cython.int, start: cython.int, end: cython.int
    ) -> cython.int:
        """Try each allowed subspan of the unaligned run at `offset`, and recurse on the next run.

        `word_count` target words are kept so far, and [`start`, `end`) is the rule's target span.
        """
        if word_count > self.max_target_words:
            return 0
        if offset == self.unaligned_runs.size:
            return self.write_rule(start, end)
        run_start, run_end, has_tried_empty = (
            self.unaligned_runs.data[offset + _RUN_START],
            self.unaligned_runs.data[offset + _RUN_END],
            False,
        )
        for kept_start in range(run_start, self.unaligned_runs.data[offset + _MAX_KEPT_START] + 1):
            for kept_end in range(
                max(kept_start, self.unaligned_runs.data[offset + _MIN_KEPT_END]), run_end + 1
            ):
                if kept_start < kept_end or not has_tried_empty:
                    has_tried_empty |= kept_start == kept_end
                    for position in range(run_start, run_end):
                        self.is_dropped.data[position] = not kept_start <= position < kept_end
                    self.attach_words(
                        offset + _RUN_SIZE, word_count + kept_end - kept_start, start, end
                    )
        for position in range(run_start, run_end):
            self.is_dropped.data[position] = False
        return 0

    def write_rule(self, start: cython.int, end: cython.int) -> cython.int:
        """Write the current rule with the target span [`start`, `end`).

        Target words that are dropped or covered by a variable are omitted.
        """
        tokens, node = self.instances.sources, self.top
        depth: cython.int = 0
        while node < self.ends[self.top]:
            label_bits, next_node = self.labels[node] << packing.KIND_BITS, node + 1
            if self.ends[node] == next_node:
                self.write_source_word(self.word_offsets.data[node])
            elif self.is_frontier.data[node] and not self.is_joined.data[node]:
                tokens.append(label_bits | packing.VARIABLE)
                next_node = self.ends[node]
            else:
                tokens.append(label_bits | packing.OPEN)
                depth = max(depth, self.open_node_ends.append(self.ends[node]) + 1)
            while (
                self.open_node_ends.size
                and self.open_node_ends.data[self.open_node_ends.size - 1] == next_node
            ):
                tokens.append(packing.CLOSE)
                self.open_node_ends.size -= 1
            node = next_node
        while start < end:
            if (child := self.variable_by_position.data[start]) >= 0:
                self.write_reference(child)
                start = self.span_ends.data[self.variables.data[child]]
                continue
            if not self.is_dropped.data[start]:
                self.write_target_word(start)
            start += 1
        word_count = max(self.source_positions.size, self.target_positions.size)
        self.finish_instance(self.top)
        if word_count > self.max_words or depth > packing.MAX_DEPTH:
            self.instances.drop_last()
        return 0
