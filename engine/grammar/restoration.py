"""Restores the original rules of a binarized grammar.

Each V symbol is replaced by its rule's segments, and the leaves under a T symbol regain their
brackets. Only the grammar itself is needed, so this also works after conversion to another dialect.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cython
import numpy as np
from numpy.typing import NDArray

from engine.core import views
from engine.core.errors import EspalierError
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.grammar import packing, virtual
from engine.grammar.grammar import Grammar
from engine.grammar.symbols import Kind
from engine.grammar.virtual import VIRTUAL_ROW, WRAPPER_ROW

_LEAF = cython.declare(cython.int, -1)
_ORDINARY = cython.declare(cython.int, -1)
_UNDEFINED = cython.declare(cython.int, -2)
_MAX_INLINE_DEPTH = cython.declare(cython.int, 10_000)
_ERROR_HINT = "rename it to make it an ordinary symbol"


class Restoration(NamedTuple):
    original: Grammar
    binarized: Grammar
    rows: views.Ints
    """For each binarized rule: `VIRTUAL_ROW`, `WRAPPER_ROW`, or its original's row if a root."""

    def find_required_rows(self, is_selected: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Return the mask of binarized rules that the original rules in `is_selected` require."""
        sources, source_ids = self.binarized.sources, self.binarized.source_ids
        label_offsets = np.where(
            self.rows == WRAPPER_ROW, sources.starts[source_ids], sources.starts[source_ids + 1] - 1
        )
        defined_labels = sources.values[label_offsets] >> packing.KIND_BITS
        is_new = is_required = (self.rows >= 0) & is_selected[self.rows.clip(0)]
        while is_new.any():
            tokens = sources.take(source_ids[is_new]).values
            labels = (
                tokens[np.isin(tokens & packing.KIND_MASK, [packing.VARIABLE, packing.HEAD])]
                >> packing.KIND_BITS
            )
            is_new = (self.rows < 0) & np.isin(defined_labels, labels) & ~is_required
            is_required = is_required | is_new
        return is_required


def restore(grammar: Grammar) -> Grammar:
    """Return `grammar` with its virtual symbols inlined.

    >>> from engine.grammar import parse_grammar
    >>> print(*restore(parse_grammar("S -> [V·1] [C] ||| [C] [V·1]\\nV·1 -> a [B] ||| [B] b")))
    S -> a [B:1] [C:2] ||| [2] [1] b
    """
    return compute_restoration(grammar).original if grammar.shape.virtual_symbols else grammar


def compute_restoration(grammar: Grammar) -> Restoration:
    """Restore the original rules of `grammar`, and map its rows to theirs."""
    grammar.verify_all()
    names, source_ids = grammar.name_texts, grammar.source_ids
    starts, tokens = grammar.sources.starts, grammar.sources.values
    first_tokens, heads = (
        tokens[starts[: len(starts) - 1]][source_ids],
        tokens[starts[1:] - 1][source_ids],
    )
    # A tree ends with a CLOSE, so its head is the sentinel id len(names).
    heads = np.where(
        heads & packing.KIND_MASK == packing.HEAD, heads >> packing.KIND_BITS, len(names)
    )
    is_part, is_fragment = (
        np.array([*[name.startswith(prefix) for name in names], False])
        for prefix in (virtual.PART, virtual.FRAGMENT)
    )
    wrapped_labels = np.where(
        first_tokens & packing.KIND_MASK == packing.VARIABLE,
        first_tokens >> packing.KIND_BITS,
        len(names),
    )
    is_wrapper = is_fragment[wrapped_labels] & (grammar.sources.lengths[source_ids] == 2)
    rows = np.where(is_wrapper, WRAPPER_ROW, VIRTUAL_ROW).astype(np.int32)
    root_rows = np.flatnonzero(~is_wrapper & ~is_part[heads]).astype(np.int32)

    defining_rows = np.flatnonzero(is_wrapper | is_part[heads])
    defined_labels = np.where(is_wrapper, wrapped_labels, heads)[defining_rows]
    values = grammar.columns.feature_values
    is_invalid = (np.bincount(defined_labels)[defined_labels] > 1) | (
        values.count(values.values != 0) > 0
    )[defining_rows]
    if is_invalid.any():
        raise _make_symbol_error(
            names[defined_labels[is_invalid][0]], "must come from one rule, with no weight"
        )
    definitions = np.where(is_part | is_fragment, _UNDEFINED, _ORDINARY).astype(np.int32)
    definitions[defined_labels] = defining_rows

    inliner = _Inliner(grammar, source_ids, definitions, Vocabulary(names))
    sources, targets = inliner.inline_rules(root_rows, heads[root_rows].astype(np.int32))
    original, order = grammar.replace_sides(
        inliner.names.strings, sources, targets, root_rows, root_rows
    )
    rows[root_rows[order]] = np.arange(len(root_rows))
    return Restoration(original, grammar, rows)


def _make_symbol_error(name: str, cause: str) -> EspalierError:
    return EspalierError(f"{name} is a virtual symbol, and so {cause}; {_ERROR_HINT}")


@cython.final
@cython.cclass
class _SideWriter:
    """Writes one side of the restored rules, inserting a T's brackets around the leaves."""

    starts: IntList
    tokens: IntList
    brackets: IntList
    bracket_offset: cython.int
    bracket_end: cython.int
    matches_brackets: cython.bint

    def __init__(self, brackets: IntList) -> None:
        self.starts, self.tokens, self.brackets = IntList(1), IntList(), brackets

    @cython.cfunc
    def begin_side(self, start: cython.int, end: cython.int) -> None:
        """Begin a side whose brackets are `brackets[start:end]`. If empty, the side is flat."""
        self.bracket_offset, self.bracket_end, self.matches_brackets = (
            start if start < end else -1,
            end,
            True,
        )

    @cython.cfunc
    def add_leaf(self, token: cython.int) -> cython.int:
        if self.bracket_offset >= 0:
            self.matches_brackets &= self.add_brackets()
        return self.tokens.append(token)

    @cython.cfunc
    def add_brackets(self) -> cython.bint:
        """Append the brackets up to the next leaf, and return whether there is such a leaf."""
        while self.bracket_offset < self.bracket_end:
            self.bracket_offset += 1
            if (token := self.brackets.data[self.bracket_offset - 1]) == _LEAF:
                return True
            self.tokens.append(token)
        return False

    @cython.cfunc
    def end_side(self, head: cython.int) -> cython.bint:
        """End the side, with `head` if it is flat. Return whether leaves and brackets matched."""
        if self.bracket_offset >= 0:
            self.matches_brackets &= not self.add_brackets()
        elif head & packing.KIND_MASK == packing.HEAD:
            self.tokens.append(head)
        self.starts.append(self.tokens.size)
        return self.matches_brackets


@cython.final
@cython.cclass
class _Inliner:
    names: Vocabulary
    source_ids: views.ReadInts
    source_starts: views.ReadInts
    source_tokens: views.ReadInts
    target_starts: views.ReadInts
    target_tokens: views.ReadInts
    definitions: views.ReadInts
    source: _SideWriter
    target: _SideWriter
    encode_bracket_cached: object
    # For each T: its index in bracket_starts (source start, target start, target end).
    bracket_rows: IntList
    bracket_starts: IntList
    brackets: IntList
    # An *instance* of a rule is its row and then, per child, its instance or ~its new index.
    instances: IntList
    rank: cython.int

    def __init__(
        self,
        grammar: Grammar,
        source_ids: views.ReadInts,
        definitions: views.ReadInts,
        names: Vocabulary,
    ) -> None:
        self.names, self.source_ids, self.definitions = names, source_ids, definitions
        self.source_starts, self.source_tokens = grammar.sources.starts, grammar.sources.values
        targets = grammar.columns.targets
        self.target_starts, self.target_tokens = targets.starts, targets.values
        self.bracket_rows, self.bracket_starts = IntList(len(definitions), -1), IntList(1)
        self.brackets, self.instances = IntList(), IntList()
        self.source, self.target = _SideWriter(self.brackets), _SideWriter(self.brackets)
        self.encode_bracket_cached = cache(self.encode_bracket)

    def inline_rules(
        self, root_rows: views.ReadInts, heads: views.ReadInts
    ) -> tuple[Ragged, Ragged]:
        """Return the restored sides of the rules at `root_rows`, which have `heads`."""
        for index in range(len(root_rows)):
            head_row = self.begin_rule(heads[index], root_rows[index])
            self.instances.size = self.rank = 0
            self.add_instance(root_rows[index], 0)
            self.write_source(0, -1)
            self.write_target(0, -1)
            end = self.target_starts[head_row + 1]
            source_head = self.source_tokens[self.source_starts[self.source_ids[head_row] + 1] - 1]
            target_head = self.target_tokens[end - 1] if end > self.target_starts[head_row] else 0
            if not (self.source.end_side(source_head) and self.target.end_side(target_head)):
                raise _make_symbol_error(
                    self.names.strings[heads[index]], "its rules need a leaf for each *"
                )
        source, target = self.source, self.target
        return (
            Ragged(source.starts.array(), source.tokens.array()),
            Ragged(target.starts.array(), target.tokens.array()),
        )

    def encode_bracket(self, bracket: str) -> int:
        if bracket in (virtual.LEAF, virtual.CLOSES):
            return _LEAF if bracket == virtual.LEAF else int(Kind.CLOSE)
        return self.names[virtual.parse_bracket_label(bracket)] << packing.KIND_BITS | int(
            Kind.OPEN
        )

    @cython.cfunc
    def begin_rule(self, head: cython.int, row: cython.int) -> cython.int:
        """Begin both sides of rule `row`, and return the row of the rule that has their heads."""
        self.source.begin_side(0, 0)
        self.target.begin_side(0, 0)
        if (wrapper := self.get_definition(head)) == _ORDINARY:
            return row
        if self.bracket_rows.data[head] < 0:
            self.bracket_rows.data[head] = self.bracket_starts.size - 1
            for brackets in virtual.parse_brackets(self.names.strings[head]):
                for token in map(self.encode_bracket_cached, brackets):  # type: ignore[call-overload]
                    self.brackets.append(token)
                self.bracket_starts.append(self.brackets.size)
        bracket_row, starts = self.bracket_rows.data[head], self.bracket_starts
        self.source.begin_side(starts.data[bracket_row], starts.data[bracket_row + 1])
        self.target.begin_side(starts.data[bracket_row + 1], starts.data[bracket_row + 2])
        return wrapper

    @cython.cfunc
    @cython.exceptval(-3)
    def get_definition(self, label: cython.int) -> cython.int:
        if self.definitions[label] == _UNDEFINED:
            raise _make_symbol_error(
                self.names.strings[label], "needs the rule that binarization gave it"
            )
        return self.definitions[label]

    @cython.cfunc
    def add_instance(self, row: cython.int, depth: cython.int) -> cython.int:
        """Instantiate rule `row` and, recursively, its virtual children. Return its offset."""
        instance, source_id = self.instances.append(row), self.source_ids[row]
        for offset in range(self.source_starts[source_id], self.source_starts[source_id + 1]):
            if self.source_tokens[offset] & packing.KIND_MASK == packing.VARIABLE:
                self.instances.append(self.source_tokens[offset] >> packing.KIND_BITS)
        end = self.instances.size
        for slot in range(instance + 1, end):
            label = self.instances.data[slot]
            if depth == _MAX_INLINE_DEPTH:
                raise _make_symbol_error(self.names.strings[label], "cannot derive itself")
            child_instance = self.get_definition(label)
            child_instance = (
                -1 if child_instance == _ORDINARY else self.add_instance(child_instance, depth + 1)
            )
            self.instances.data[slot] = child_instance
        return instance

    @cython.cfunc
    def write_source(self, instance: cython.int, segment: cython.int) -> cython.int:
        """Write source `segment` of `instance` or, if `segment` is -1, the whole side."""
        source_id, slot, current_segment = (
            self.source_ids[self.instances.data[instance]],
            instance,
            0,
        )
        for offset in range(self.source_starts[source_id], self.source_starts[source_id + 1]):
            token = self.source_tokens[offset]
            kind = token & packing.KIND_MASK
            slot += 1 if kind == packing.VARIABLE else 0
            if segment >= 0 and kind == packing.GAP:
                current_segment += 1
            elif kind == packing.HEAD or 0 <= segment != current_segment:
                continue
            elif kind == packing.VARIABLE and self.instances.data[slot] >= 0:
                self.write_source(self.instances.data[slot], 0)
            elif kind == packing.VARIABLE:
                self.instances.data[slot] = ~self.rank
                self.rank += 1
                self.source.add_leaf(token)
            elif kind == packing.REFERENCE and self.get_child(instance, token) >= 0:
                self.write_source(
                    self.get_child(instance, token),
                    token >> packing.KIND_BITS & packing.SEGMENT_MASK,
                )
            else:
                self.source.add_leaf(
                    self.renumber_reference(instance, token) if kind == packing.REFERENCE else token
                )
        return 0

    @cython.cfunc
    def write_target(self, instance: cython.int, segment: cython.int) -> cython.int:
        row, current_segment = self.instances.data[instance], 0
        is_labelled: cython.bint = False
        for offset in range(self.target_starts[row], self.target_starts[row + 1]):
            token = self.target_tokens[offset]
            kind = token & packing.KIND_MASK
            if segment >= 0 and kind == packing.GAP:
                current_segment += 1
            elif kind == packing.HEAD or 0 <= segment != current_segment:
                continue
            elif kind == packing.REFERENCE and self.get_child(instance, token) >= 0:
                self.write_target(
                    self.get_child(instance, token),
                    token >> packing.KIND_BITS & packing.SEGMENT_MASK,
                )
            elif kind == packing.REFERENCE and is_labelled:
                self.target.tokens.append(self.renumber_reference(instance, token))
            else:
                self.target.add_leaf(
                    self.renumber_reference(instance, token) if kind == packing.REFERENCE else token
                )
            is_labelled = kind == packing.VARIABLE
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def get_child(self, instance: cython.int, reference: cython.int) -> cython.int:
        return self.instances.data[
            instance + 1 + (reference >> packing.KIND_BITS + packing.SEGMENT_BITS)
        ]

    @cython.cfunc
    @cython.exceptval(check=False)
    def renumber_reference(self, instance: cython.int, reference: cython.int) -> cython.int:
        segment_and_kind_mask = (1 << packing.KIND_BITS + packing.SEGMENT_BITS) - 1
        return (
            ~self.get_child(instance, reference) << packing.KIND_BITS + packing.SEGMENT_BITS
            | reference & segment_and_kind_mask
        )
