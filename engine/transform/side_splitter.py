"""Splits one side of a rule into the sides of smaller rules.

A *node* is a child or a group, and covers some spans of the side: its segments. Joining nodes gives
the group's side, in which adjacent spans are merged and a gap separates the others. A group also
consumes the adjacent words that no earlier group consumed, so that a language model scores them as
early as possible.
"""

from __future__ import annotations

import cython

from engine.core.errors import SearchTooLarge
from engine.core.lists import IntList
from engine.grammar import packing


class SideSplitter:
    """Splits one side of a rule, one group at a time.

    Call `start_rule`, then `add_step` for each word or `~child`. Child c is node c, and each join
    creates the next node. After a join, `group_steps` has the group's side, whose references number
    the members in order of first appearance. `member_indices` gives that number for each member, in
    the order in which they were passed.
    """

    def __init__(self) -> None:
        self.side, self.is_free_word = IntList(), IntList()
        # Node n has the segments from `first_segments[n]` up to `first_segments[n + 1]`.
        self.first_segments, self.segment_starts, self.segment_ends = (
            IntList(),
            IntList(),
            IntList(),
        )
        self.group_steps, self.member_indices, self.sorted_segments, self.segment_members = (
            IntList(),
            IntList(),
            IntList(),
            IntList(),
        )
        self.capacity = -1

    def start_rule(self, rank: cython.int, max_steps: cython.int) -> cython.int:
        """Reset for a rule of `rank` children and at most `max_steps` steps.

        The buffers are preallocated, so that the hot loops need no call to append.
        """
        if max_steps > self.capacity:
            self.capacity = 2 * max_steps
            for buffer in (
                self.side,
                self.is_free_word,
                self.group_steps,
                self.member_indices,
                self.sorted_segments,
                self.segment_members,
            ):
                cython.cast(IntList, buffer).reserve(3 * self.capacity)
        self.side.size = self.first_segments.size = self.segment_starts.size = (
            self.segment_ends.size
        ) = 0
        self.segment_starts.reserve(rank)
        self.segment_ends.reserve(rank)
        self.first_segments.reserve(rank + 1)
        for child in range(rank + 1):
            self.first_segments.data[child] = child
        return 0

    def add_step(self, step: cython.int) -> cython.int:
        position = self.side.size
        self.side.size += 1
        self.side.data[position], self.is_free_word.data[position] = step, step >= 0
        if step < 0:
            self.segment_starts.data[~step], self.segment_ends.data[~step] = position, position + 1
        return position

    def add_word_node(self, first: cython.int, end: cython.int) -> cython.int:
        """Return a new node for the words from `first` to `end`. It has no segment if empty."""
        self.group_steps.size = 0
        for position in range(first, end):
            self.consume_word(position)
        if first < end:
            self.segment_starts.append(first)
            self.segment_ends.append(end)
        return self.first_segments.append(self.segment_starts.size) - 1

    def join_nodes(self, members: IntList, consumes_words: cython.bint) -> cython.int:
        """Return a new node for `members` and, if `consumes_words`, the adjacent free words."""
        self.group_steps.size = 0
        rank = self.sort_segments(members)
        previous_end: cython.int = -1
        for index in range(self.sorted_segments.size):
            segment_id, member = self.sorted_segments.data[index], self.segment_members.data[index]
            start = self.segment_starts.data[segment_id]
            while consumes_words and start and self.is_free_word.data[start - 1]:
                start -= 1
            if start != previous_end:
                self.open_segment(start, previous_end)
            for position in range(start, self.segment_starts.data[segment_id]):
                self.consume_word(position)
            if self.member_indices.data[member] < 0:
                self.member_indices.data[member] = rank
                rank += 1
            segment = segment_id - self.first_segments.data[members.data[member]]
            self.write_step(~(self.member_indices.data[member] << packing.SEGMENT_BITS | segment))
            previous_end = self.segment_ends.data[segment_id]
            while (
                consumes_words
                and previous_end < self.side.size
                and self.is_free_word.data[previous_end]
            ):
                previous_end = self.consume_word(previous_end)
            self.segment_ends.data[self.segment_ends.size - 1] = previous_end
        if consumes_words and previous_end < 0:
            for position in range(self.side.size):
                self.consume_word(position)
        return self.first_segments.append(self.segment_starts.size) - 1

    def covers_side(self, node: cython.int) -> cython.bint:
        first_segment = self.first_segments.data[node]
        return (
            self.first_segments.data[node + 1] == first_segment + 1
            and self.segment_ends.data[first_segment] - self.segment_starts.data[first_segment]
            == self.side.size
        )

    def sort_segments(self, members: IntList) -> cython.int:
        """Sort the segments of `members` by position, and return the number of members with none.

        Those members are written first, as empty references.
        """
        segments, segment_members, empty_count = self.sorted_segments, self.segment_members, 0
        segments.size = 0
        for member in range(members.size):
            node = members.data[member]
            self.member_indices.data[member] = -1
            if self.first_segments.data[node] == self.first_segments.data[node + 1]:
                self.member_indices.data[member] = empty_count
                self.write_step(~(empty_count << packing.SEGMENT_BITS))
                empty_count += 1
            for segment_id in range(
                self.first_segments.data[node], self.first_segments.data[node + 1]
            ):
                index = segments.size
                segments.size += 1
                while (
                    index
                    and self.segment_starts.data[segments.data[index - 1]]
                    > self.segment_starts.data[segment_id]
                ):
                    segments.data[index], segment_members.data[index] = (
                        segments.data[index - 1],
                        segment_members.data[index - 1],
                    )
                    index -= 1
                segments.data[index], segment_members.data[index] = segment_id, member
        return empty_count

    def open_segment(self, start: cython.int, previous_end: cython.int) -> cython.int:
        if (
            self.segment_starts.size - self.first_segments.data[self.first_segments.size - 1]
            == packing.SEGMENT_MASK
        ):
            raise SearchTooLarge(
                f"a part of a rule would have more than {packing.SEGMENT_MASK} segments"
            )
        if previous_end >= 0:
            self.write_step(packing.GAP_STEP)
        self.segment_starts.append(start)
        return self.segment_ends.append(start)

    def write_step(self, step: cython.int) -> None:
        self.group_steps.data[self.group_steps.size] = step
        self.group_steps.size += 1

    def consume_word(self, position: cython.int) -> cython.int:
        """Write the word at `position`, mark it as consumed, and return the next position."""
        self.write_step(self.side.data[position])
        self.is_free_word.data[position] = False
        return position + 1
