"""CKY with dotted rules (Chappelier and Rajman 1998), for context-free patterns of any rank.

A *path* is a walk down the trie of patterns, with the item that each variable matched. Cells are
filled narrowest first, and hold both paths and items:

    scan        path (i, j - 1)   word j - 1      =>  path (i, j)
    extend      path (i, k)       item (k, j)     =>  path (i, j)
    complete    path (i, j) that ends a pattern   =>  item (i, j)

The root is a path in each empty cell, so a unary rule extends it within one cell, and an empty
side completes it at once. A cell processes its completions best first, and defers any that would
close a cycle.

A search that reads only `width` edges of a node needs only `width` paths to each state of the
trie. That keeps the time at O(n³) for any rank.

In a word lattice, i and j are nodes, and scan follows each transition into j (Dyer et al. 2008).
A path then also has its sequence of transitions, whose score counts in pruning.
"""

from __future__ import annotations

import math

import cython

from engine.core import views
from engine.core.errors import SearchTooLarge
from engine.core.heap import Heap
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.grammar import packing
from engine.parse import state_fields
from engine.parse.arc_sequences import ArcSequences
from engine.parse.items import Items
from engine.parse.states import States

MAX_PATHS = cython.declare(cython.int, 30_000_000)
_NEGATIVE_INFINITY = cython.declare(cython.double, -math.inf)
MIN_COMPLETIONS = cython.declare(cython.int, 100)
"""The number of completions in a cell that are never pruned, so that a small chart is complete."""

# The record of a completion. A deferred edge has its head item instead of a category.
_PATH = cython.declare(cython.const[cython.int], 0)
_CATEGORY = cython.declare(cython.const[cython.int], 1)
_HEAD = cython.declare(cython.const[cython.int], 1)
_FIRST_RULE = cython.declare(cython.const[cython.int], 2)
_END_RULE = cython.declare(cython.const[cython.int], 3)


@cython.final
@cython.cclass
class Cky:
    """The chart of one sentence. With a `width` of 0 and infinite margins, nothing is pruned.

    `margin` is the pruning threshold among the edges of an item, and `cell_margin` the threshold
    among the items of a cell. The input is a word lattice if `sequences` is given.
    """

    items = cython.declare(Items, visibility="readonly")
    has_cycles = cython.declare(cython.bint, visibility="readonly")
    """Whether a cycle through more than one item was deferred."""
    has_exact_scores = cython.declare(cython.bint, visibility="readonly")
    """Whether no deferred edge outscores its head, so that every item has its best score."""
    states: States
    width: cython.int
    margin: cython.double
    cell_margin: cython.double
    span_limit: cython.int
    max_width: cython.int
    sequences: ArcSequences | None
    words: views.ReadInts
    copy_rules: views.ReadInts
    copy_categories: views.ReadInts
    # For each cell, the range of its paths and that of its items.
    cell_paths: IntList
    cell_items: IntList
    # For each path: its state, its last item (or -1), and the prefix that this item extended.
    path_states: IntList
    path_items: IntList
    path_prefixes: IntList
    path_scores: FloatList
    path_sequences: IntList
    """Empty unless the input is a word lattice."""
    # For each item.
    scores: FloatList
    edge_counts: IntList
    visit_marks: IntList
    # The current cell. A completion is (path, category, first rule, end rule).
    start: cython.int
    end: cython.int
    word_count: cython.int
    min_word_count: cython.int
    """That of the shortest span that a path can grow to. A lattice's shortcut may lower it."""
    first_item: cython.int
    completion_count: cython.int
    cell_threshold: cython.double
    completions: IntList
    heap: Heap
    chain_edges: IntList
    """The cell's edges that have a tail in the same cell, each as (item, completion)."""
    deferred_edges: IntList
    """The edges that would close a cycle, each as (path, head item, first rule, end rule)."""
    # For `prune_paths`: a group for each state, and the group's paths as a linked list.
    state_groups: Table
    group_last_paths: IntList
    previous_paths: IntList

    def __init__(
        self,
        states: States,
        width: cython.int,
        margin: float,
        cell_margin: float,
        sequences: ArcSequences | None = None,
    ) -> None:
        self.sequences, self.path_sequences = sequences, IntList()
        self.states, self.width, self.margin, self.cell_margin = states, width, margin, cell_margin
        self.items, self.has_exact_scores = Items(states.rules), True
        self.path_states, self.path_items, self.path_prefixes = IntList(), IntList(), IntList()
        self.path_scores, self.scores = FloatList(), FloatList()
        self.edge_counts, self.visit_marks = IntList(), IntList()
        self.completions, self.heap, self.chain_edges = IntList(), Heap(), IntList()
        self.deferred_edges, self.state_groups = IntList(), Table()
        self.group_last_paths, self.previous_paths = IntList(), IntList()

    def parse(
        self,
        words: views.ReadInts,
        span_limit: cython.int,
        copy_rules: views.ReadInts,
        copy_categories: views.ReadInts,
    ) -> None:
        """Fill the cells of `words` that span at most `span_limit` words.

        Each word is a name ID, or -1 if it is unknown. For each word in turn, `copy_rules`
        has a rule or -1 for each of `copy_categories`. A lattice has a word for each transition,
        and its spans are measured on their shortest paths.
        """
        self.words, self.copy_rules, self.copy_categories = words, copy_rules, copy_categories
        length: cython.int = len(words)
        self.span_limit = self.max_width = span_limit
        if self.sequences is not None:
            length = self.sequences.node_count - 1
            self.max_width = self.sequences.compute_max_width(span_limit)
        self.cell_paths = IntList(2 * (length + 1) * (self.max_width + 1))
        self.cell_items = IntList(self.cell_paths.size)
        for span_length in range(self.max_width + 1):
            for start in range(length - span_length + 1):
                self.start_cell(start, start + span_length)
                if self.min_word_count <= span_limit:
                    self.fill_cell()

    def add_deferred_edges(self) -> None:
        """Add the edges that were deferred because they close a cycle."""
        deferred = self.deferred_edges
        for offset in range(0, deferred.size, 4):
            self.add_edge(
                deferred.data[offset + _PATH],
                deferred.data[offset + _HEAD],
                deferred.data[offset + _FIRST_RULE],
                deferred.data[offset + _END_RULE],
            )

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_cell(self, start: cython.int, end: cython.int) -> cython.int:
        """Return the offset of the cell (`start`, `end`) in `cell_paths` and `cell_items`."""
        return 2 * (start * (self.max_width + 1) + end - start)

    @cython.cfunc
    def start_cell(self, start: cython.int, end: cython.int) -> cython.int:
        self.start, self.end, self.first_item = start, end, self.scores.size
        self.word_count = self.min_word_count = end - start
        if self.sequences is not None:
            self.word_count = self.sequences.get_distance(start, end)
            self.min_word_count = self.sequences.get_min_distance(start, end)
        self.completion_count = self.completions.size = self.chain_edges.size = 0
        self.cell_threshold = _NEGATIVE_INFINITY
        cell = self.get_cell(start, end)
        self.cell_paths.data[cell] = self.cell_paths.data[cell + 1] = self.path_states.size
        self.cell_items.data[cell] = self.cell_items.data[cell + 1] = self.first_item
        return 0

    @cython.cfunc
    def fill_cell(self) -> cython.int:
        """Deduce the paths and items of the current cell."""
        cell = self.get_cell(self.start, self.end)
        next_path, first_deferred = self.path_states.size, self.deferred_edges.size
        if self.start == self.end:
            self.add_path(self.states.get_state(0), -1, -1, 0)
        elif self.sequences is None:
            self.read_word(self.end - 1, self.end - 1)
        else:
            self.read_transitions(self.sequences)
        for middle in range(self.start + 1, self.end):
            self.extend_paths(self.get_cell(self.start, middle), self.get_cell(middle, self.end))
        if self.width:
            self.prune_paths(next_path)
        improved = False
        while next_path < self.path_states.size or self.heap.size:
            if next_path < self.path_states.size:
                self.process_path(next_path)
                next_path += 1
            else:
                self.cell_paths.data[cell + 1] = next_path
                improved |= self.pop_completion()
                self.cell_items.data[cell + 1] = self.scores.size
        self.cell_paths.data[cell + 1] = next_path
        while improved:
            improved = self.rescore_cell(cell)
        for offset in range(first_deferred, self.deferred_edges.size, 4):
            self.has_exact_scores &= not self.outscores_head(offset)
        for completion in range(0, self.completions.size, 4):
            self.states.current_items.data[self.completions.data[completion + _CATEGORY]] = -1
            self.states.thresholds.data[self.completions.data[completion + _CATEGORY]] = (
                _NEGATIVE_INFINITY
            )
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def can_extend(self, state: cython.int) -> cython.bint:
        """Return whether a path to `state` is unpruned, and may cover the current cell."""
        return (
            state >= 0
            and self.min_word_count <= self.states.records.data[state + state_fields.SPAN_LIMIT]
        )

    @cython.cfunc
    def read_transitions(self, sequences: ArcSequences) -> cython.int:
        starts = sequences.incoming_starts
        for offset in range(starts.data[self.end], starts.data[self.end + 1]):
            transition = sequences.incoming.data[offset]
            if sequences.starts.data[transition] >= self.start:
                self.read_word(transition, sequences.starts.data[transition])
        return 0

    @cython.cfunc
    def read_word(self, word_index: cython.int, word_start: cython.int) -> cython.int:
        """Copy and scan a word that extends from `word_start` to the end of the current cell."""
        left_cell, label_count = self.get_cell(self.start, word_start), len(self.copy_categories)
        for index in range(label_count if word_start == self.start else 0):
            if (rule := self.copy_rules[word_index * label_count + index]) >= 0:
                if self.sequences is not None:
                    sequence = self.sequences.extend(0, word_index)
                    rule = self.sequences.copy_rules(rule, rule + 1, sequence)
                root = self.cell_paths.data[left_cell]
                self.push_completion(root, self.copy_categories[index], rule, rule + 1)
        return self.scan(left_cell, word_index) if self.words[word_index] >= 0 else 0

    @cython.cfunc
    def scan(self, left_cell: cython.int, word_index: cython.int) -> cython.int:
        token = self.words[word_index] << packing.KIND_BITS | packing.WORD
        for path in range(self.cell_paths.data[left_cell], self.cell_paths.data[left_cell + 1]):
            state = self.path_states.data[path]
            if self.can_extend(state) and self.states.records.data[state + state_fields.HAS_WORDS]:
                prefix, item = self.path_prefixes.data[path], self.path_items.data[path]
                if (state := self.states.follow_token(state, token)) >= 0:
                    new_path = self.add_path(state, prefix, item, self.path_scores.data[path])
                    if self.sequences is not None:
                        sequence = self.sequences.extend(self.path_sequences.data[path], word_index)
                        self.path_sequences.data[new_path] = sequence
                        self.path_scores.data[new_path] += self.sequences.transition_scores.data[
                            word_index
                        ]
        return 0

    @cython.cfunc
    def extend_paths(self, left_cell: cython.int, right_cell: cython.int) -> cython.int:
        """Extend each path of `left_cell` with each item of `right_cell` that it has an arc for."""
        first_item, end_item = (
            self.cell_items.data[right_cell],
            self.cell_items.data[right_cell + 1],
        )
        if first_item == end_item:
            return 0
        records, right_items = self.states.records, self.states.right_items
        for item in range(first_item, end_item):
            right_items.data[self.items.symbols.data[item]] = item
        for path in range(self.cell_paths.data[left_cell], self.cell_paths.data[left_cell + 1]):
            state = self.path_states.data[path]
            for arc in range(
                state + state_fields.ARCS,
                records.data[state + state_fields.ARCS_END] if self.can_extend(state) else 0,
                3,
            ):
                if (item := right_items.data[records.data[arc + state_fields.CATEGORY]]) >= 0:
                    score = self.path_scores.data[path] + self.scores.data[item]
                    self.add_path(self.states.follow_arc(arc), path, item, score)
        for item in range(first_item, end_item):
            right_items.data[self.items.symbols.data[item]] = -1
        return 0

    @cython.cfunc
    def extend_path(self, path: cython.int, item: cython.int) -> cython.int:
        token = self.items.symbols.data[item] << packing.KIND_BITS | packing.VARIABLE
        if (state := self.states.follow_token(self.path_states.data[path], token)) >= 0:
            self.add_path(state, path, item, self.path_scores.data[path] + self.scores.data[item])
        return 0

    @cython.cfunc
    def add_path(
        self, state: cython.int, prefix: cython.int, item: cython.int, score: cython.double
    ) -> cython.int:
        if self.path_states.size == MAX_PATHS:
            raise SearchTooLarge(f"the chart exceeded {MAX_PATHS:,} matches; set a span limit")
        if self.sequences is not None:
            self.path_sequences.append(self.path_sequences.data[prefix] if prefix >= 0 else 0)
        self.path_prefixes.append(prefix)
        self.path_items.append(item)
        self.path_scores.append(score)
        return self.path_states.append(state)

    @cython.cfunc
    def prune_paths(self, first_path: cython.int) -> cython.int:
        """Keep the best paths to each state, from `first_path` on, and set the others' state to -1.

        Only paths of three or more items can be numerous, so only those are pruned.
        """
        prefixes, states, scores = self.path_prefixes, self.path_states, self.path_scores
        if states.size - first_path <= MIN_COMPLETIONS:
            return 0
        previous_paths, last_paths = self.previous_paths, self.group_last_paths
        previous_paths.size = last_paths.size = 0
        self.state_groups.clear()
        for path in range(first_path, states.size):
            prefix = prefixes.data[path]
            previous_paths.append(-1)
            if (
                prefix >= 0
                and prefixes.data[prefix] >= 0
                and prefixes.data[prefixes.data[prefix]] >= 0
            ):
                if (group := self.state_groups.intern_key(states.data[path])) == last_paths.size:
                    last_paths.append(-1)
                previous_paths.data[path - first_path], last_paths.data[group] = (
                    last_paths.data[group],
                    path,
                )
        for group in range(last_paths.size):
            path, threshold = last_paths.data[group], _NEGATIVE_INFINITY
            while path >= 0:
                if scores.data[path] < threshold:
                    states.data[path] = -1
                else:
                    threshold = max(threshold, scores.data[path] - self.margin)
                    self.heap.push(-scores.data[path], path)
                    if self.heap.size > self.width:
                        threshold = max(threshold, -self.heap.scores[0])
                        states.data[self.heap.pop()] = -1
                path = previous_paths.data[path - first_path]
            self.heap.size = 0
        return 0

    @cython.cfunc
    def process_path(self, path: cython.int) -> cython.int:
        """Push the completions of the new `path`, and extend it with the empty items at its end."""
        state, records = self.path_states.data[path], self.states.records
        if state < 0:
            return 0
        for offset in range(
            records.data[state + state_fields.ARCS_END],
            records.data[state + state_fields.HEADS_END]
            if self.word_count <= self.span_limit
            else 0,
            3,
        ):
            first_rule = records.data[offset + state_fields.FIRST_RULE]
            if self.states.allows_span(
                first_rule, self.start, self.word_count
            ) and self.allows_variables(path, first_rule):
                self.push_completion(
                    path,
                    records.data[offset + state_fields.CATEGORY],
                    first_rule,
                    records.data[offset + state_fields.END_RULE],
                )
        empty_cell = self.get_cell(self.end, self.end)
        for item in range(self.cell_items.data[empty_cell], self.cell_items.data[empty_cell + 1]):
            self.extend_path(path, item)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def allows_variables(self, path: cython.int, rule: cython.int) -> cython.bint:
        """Return whether the items of `path` are within any limit of the table of `rule`."""
        if self.states.variable_limits.size == 0:
            return True
        rules = self.states.rules
        limit = self.states.variable_limits.data[rules.get_table(rules.rows.data[rule])]
        while (item := self.path_items.data[path]) >= 0:
            if self.items.get_end(item, 0) - self.items.get_start(item, 0) > limit:
                return False
            path = self.path_prefixes.data[path]
        return True

    @cython.cfunc
    def push_completion(
        self, path: cython.int, category: cython.int, first_rule: cython.int, end_rule: cython.int
    ) -> cython.int:
        """Queue the completion of `path` as `category` by a range of rules, unless it is pruned."""
        score = self.path_scores.data[path] + self.states.rules.scores.data[first_rule]
        if score < self.cell_threshold:
            return 0
        self.cell_threshold = max(self.cell_threshold, score - self.cell_margin)
        thresholds = self.states.thresholds
        self.completion_count += 1
        if self.scores.size == self.first_item:  # No tail can be an item of this cell.
            if self.completion_count > MIN_COMPLETIONS and score < thresholds.data[category]:
                return 0
            threshold = score if self.width == 1 else score - self.margin
            thresholds.data[category] = max(thresholds.data[category], threshold)
        self.heap.push(score, self.completions.append(path))
        self.completions.append(category)
        self.completions.append(first_rule)
        return self.completions.append(end_rule)

    @cython.cfunc
    def pop_completion(self) -> cython.bint:
        """Add the best completion as an edge, and return whether it improves an existing item."""
        score = self.heap.scores[0]
        completion = self.heap.pop()
        if score < self.cell_threshold:
            return False
        path, category = (
            self.completions.data[completion + _PATH],
            self.completions.data[completion + _CATEGORY],
        )
        first_rule, end_rule = (
            self.completions.data[completion + _FIRST_RULE],
            self.completions.data[completion + _END_RULE],
        )
        item = self.states.current_items.data[category]
        should_prune: cython.bint = self.completion_count > MIN_COMPLETIONS
        if item < 0:
            item = self.add_item(category, score)
        elif should_prune and score < self.scores.data[item] - self.margin:
            return False
        if not self.is_chain(path):
            self.edge_counts.data[item] += 1
            if should_prune and 0 < self.width < self.edge_counts.data[item]:
                return False
        elif self.depends_on(path, item, completion):
            self.deferred_edges.append(path)
            self.deferred_edges.append(item)
            self.deferred_edges.append(first_rule)
            self.deferred_edges.append(end_rule)
            return False
        else:
            self.chain_edges.append(item)
            self.chain_edges.append(completion)
        self.add_edge(path, item, first_rule, end_rule)
        return self.update_score(item, score)

    @cython.cfunc
    def add_item(self, category: cython.int, score: cython.double) -> cython.int:
        item = self.states.current_items.data[category] = self.items.add_span(
            category, self.start, self.end
        )
        self.scores.append(score)
        self.edge_counts.append(0)
        self.visit_marks.append(-1)
        empty_cell = self.get_cell(self.start, self.start)
        for path in range(self.cell_paths.data[empty_cell], self.cell_paths.data[empty_cell + 1]):
            self.extend_path(path, item)
        return item

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_chain(self, path: cython.int) -> cython.bint:
        """Return whether `path` contains an item of the current cell."""
        while path >= 0 and self.path_items.data[path] < self.first_item:
            path = self.path_prefixes.data[path]
        return path >= 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def depends_on(self, path: cython.int, head: cython.int, visit_mark: cython.int) -> cython.bint:
        """Return whether an item of `path` in this cell is `head`, or is derived from `head`.

        `visit_mark` identifies this traversal in `visit_marks`.
        """
        while path >= 0:
            item = self.path_items.data[path]
            if item == head:
                return True
            if item >= self.first_item and self.visit_marks.data[item] != visit_mark:
                self.visit_marks.data[item] = visit_mark
                for offset in range(0, self.chain_edges.size, 2):
                    if self.chain_edges.data[offset] == item and self.depends_on(
                        self.completions.data[self.chain_edges.data[offset + 1]], head, visit_mark
                    ):
                        self.has_cycles = True
                        return True
            path = self.path_prefixes.data[path]
        return False

    @cython.cfunc
    @cython.exceptval(check=False)
    def update_score(self, item: cython.int, score: cython.double) -> cython.bint:
        """Raise the score of `item` to at least `score`, and return whether it changed."""
        improves: cython.bint = score > self.scores.data[item]
        self.scores.data[item] = max(self.scores.data[item], score)
        return improves

    @cython.cfunc
    @cython.exceptval(check=False)
    def rescore_cell(self, cell: cython.int) -> cython.bint:
        """Propagate late improvements within `cell`, and return whether any item improved.

        Only rules with scores above 0 cause such improvements.
        """
        for path in range(self.cell_paths.data[cell], self.cell_paths.data[cell + 1]):
            if (item := self.path_items.data[path]) >= 0:
                prefix = self.path_prefixes.data[path]
                stem_score = self.path_scores.data[prefix]
                if self.sequences is not None:  # The words that were scanned after the item.
                    stem_score += self.sequences.scores.data[self.path_sequences.data[path]]
                    stem_score -= self.sequences.scores.data[self.path_sequences.data[prefix]]
                self.path_scores.data[path] = stem_score + self.scores.data[item]
        improved = False
        for offset in range(0, self.chain_edges.size, 2):
            completion = self.chain_edges.data[offset + 1]
            score = self.path_scores.data[self.completions.data[completion + _PATH]]
            score += self.states.rules.scores.data[self.completions.data[completion + _FIRST_RULE]]
            improved |= self.update_score(self.chain_edges.data[offset], score)
        return improved

    @cython.cfunc
    @cython.exceptval(check=False)
    def outscores_head(self, offset: cython.int) -> cython.bint:
        """Return whether the deferred edge at `offset` outscores its head and is no self-loop."""
        path, head = (
            self.deferred_edges.data[offset + _PATH],
            self.deferred_edges.data[offset + _HEAD],
        )
        rule_score = self.states.rules.scores.data[self.deferred_edges.data[offset + _FIRST_RULE]]
        if self.path_scores.data[path] + rule_score <= self.scores.data[head]:
            return False
        while path >= 0 and self.path_items.data[path] != head:
            path = self.path_prefixes.data[path]
        return path < 0

    @cython.cfunc
    def add_edge(
        self, path: cython.int, item: cython.int, first_rule: cython.int, end_rule: cython.int
    ) -> cython.int:
        """Add the edge of `path` to `item`. In a lattice, its rules get its arcs' features."""
        rule_count = end_rule - first_rule
        if self.sequences is not None:
            sequence = self.path_sequences.data[path]
            first_rule = self.sequences.copy_rules(first_rule, end_rule, sequence)
        self.add_tails(path)
        return self.items.add_edge(item, first_rule, first_rule + rule_count)

    @cython.cfunc
    def add_tails(self, path: cython.int) -> cython.int:
        if self.path_items.data[path] >= 0:
            self.add_tails(self.path_prefixes.data[path])
            self.items.builder.add_tail(self.path_items.data[path])
        return 0
