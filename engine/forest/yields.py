"""The yields of partial derivations, so that a k-best list can keep one for each string.

If two derivations of a node have the same yield, so do all that are built on them, and the worse
can be discarded at once (Huang, Knight and Joshi 2006).

A yield is stored as a record whose size does not depend on its number of words. Bottom up, it has
the polynomial hash of each segment (Karp and Rabin 1987). In a chain, it has the words output so
far and the stack of remaining symbols, each as the ID of a hash-consed list.
"""

from __future__ import annotations

import cython

from engine.core import table
from engine.core.lists import IntList
from engine.core.table import Table
from engine.forest.forest import Forest
from engine.grammar import packing

# Modulo 2**64, Thue-Morse strings would collide under every base, and a small grammar derives them.
_MODULUS = cython.declare(cython.ulonglong, 2**61 - 1)
_BASE = cython.declare(cython.ulonglong, 0x16E8FEB86659FD93)
# A segment is its hash and _BASE to the power of its length, each in two halves.
_HASH_HIGH = cython.declare(cython.const[cython.int], 0)
_HASH_LOW = cython.declare(cython.const[cython.int], 1)
_POWER_HIGH = cython.declare(cython.const[cython.int], 2)
_POWER_LOW = cython.declare(cython.const[cython.int], 3)
_SEGMENT_FIELDS = cython.declare(cython.const[cython.int], 4)
_EMPTY_LIST = cython.declare(cython.int, -1)
_VARIABLE = cython.declare(cython.int, -1)


@cython.cfunc
@cython.exceptval(check=False)
def _multiply_modulo(first: cython.ulonglong, second: cython.ulonglong) -> cython.ulonglong:
    """Multiply modulo `_MODULUS` in 31-bit halves, since C has no portable 128-bit integer."""
    first_high, second_high = first >> 31, second >> 31
    first_low, second_low = first - (first_high << 31), second - (second_high << 31)
    middle = first_high * second_low + first_low * second_high
    middle_high = middle >> 30
    product = (first_high * second_high << 1) + first_low * second_low
    return (product + middle_high + (middle - (middle_high << 30) << 31)) % _MODULUS


class YieldTable:
    """Yield records. `starts` has the bounds in `fields` of the record of each yield ID."""

    def __init__(self, forest: Forest) -> None:
        self.forest, self.is_chain = forest, forest.is_chain
        self.has_stack = forest.is_chain and (forest.source or forest).distortion_limit < 0
        self.starts, self.fields, self.children = IntList(1), IntList(), IntList()
        self.seen, self.step_word_ids = Table(), Table()
        self.word_ids: dict[str, int] = {}
        self.list_ids, self.list_heads, self.list_tails = Table(), IntList(), IntList()

    def compute_yield(self, rule: cython.int, arity: cython.int) -> cython.int:
        """Pop `arity` yields from `children`, apply `rule` to them, and return the
        new yield's ID.
        """
        first_child = self.children.size - arity
        if self.is_chain:
            self.extend_chain(rule, self.children.data[first_child] if arity else -1)
        else:
            self.hash_segments(rule, first_child)
        self.children.size = first_child
        return self.starts.append(self.fields.size) - 1

    def register_yield(self, node: cython.int, yield_id: cython.int) -> cython.bint:
        """Mark the content of `yield_id` as seen at `node`, and return whether it was new there."""
        digest, seen_count = table.extend_digest(0, node), self.seen.size
        for offset in range(self.starts.data[yield_id], self.starts.data[yield_id + 1]):
            digest = table.extend_digest(digest, self.fields.data[offset])
        return self.seen.intern_key(digest) == seen_count

    def get_word_id(self, step: cython.int) -> cython.int:
        """Return an ID for the text of `step`, since each copy or fallback rule has
        its own steps.
        """
        word_id = self.step_word_ids.get(step)
        if word_id < 0:
            word_id = self.word_ids.setdefault(self.forest.rules.get_word(step), len(self.word_ids))
            self.step_word_ids.put(step, word_id, 0)
        return word_id

    def hash_segments(self, rule: cython.int, first_child: cython.int) -> cython.int:
        rules, fields = self.forest.rules, self.fields
        value: cython.ulonglong = 0
        power: cython.ulonglong = 1
        part_value: cython.ulonglong
        part_power: cython.ulonglong
        for index in range(rules.step_starts.data[rule], rules.step_ends.data[rule]):
            step = rules.steps.data[index]
            if step == packing.GAP_STEP:
                self.append_segment(value, power)
                value, power = 0, 1
                continue
            if step >= 0:
                part_value, part_power = self.get_word_id(step) + 1, _BASE
            else:
                child = self.children.data[first_child + (~step >> packing.SEGMENT_BITS)]
                offset = self.starts.data[child] + _SEGMENT_FIELDS * (~step & packing.SEGMENT_MASK)
                part_value = table.pack_key(
                    fields.data[offset + _HASH_HIGH], fields.data[offset + _HASH_LOW]
                )
                part_power = table.pack_key(
                    fields.data[offset + _POWER_HIGH], fields.data[offset + _POWER_LOW]
                )
            value = (_multiply_modulo(value, part_power) + part_value) % _MODULUS
            power = _multiply_modulo(power, part_power)
        return self.append_segment(value, power)

    def append_segment(self, value: cython.ulonglong, power: cython.ulonglong) -> cython.int:
        self.fields.append(cython.cast(cython.int, value >> 32))
        self.fields.append(cython.cast(cython.int, value))
        self.fields.append(cython.cast(cython.int, power >> 32))
        return self.fields.append(cython.cast(cython.int, power))

    def extend_chain(self, rule: cython.int, previous: cython.int) -> cython.int:
        """Predict `rule` after the yield `previous` (-1 at the start), and scan to a variable.

        Variables need no identity: all derivations of an item have the same nodes on their stacks.
        """
        rules, output, stack = self.forest.rules, _EMPTY_LIST, _EMPTY_LIST
        if previous >= 0:
            offset = self.starts.data[previous]
            output, stack = self.fields.data[offset], self.fields.data[offset + 1]
            if self.has_stack:
                stack = self.list_tails.data[stack]
        for index in range(rules.step_ends.data[rule] - 1, rules.step_starts.data[rule] - 1, -1):
            step = rules.steps.data[index]
            stack = self.push_symbol(stack, self.get_word_id(step) if step >= 0 else _VARIABLE)
        while stack != _EMPTY_LIST and self.list_heads.data[stack] != _VARIABLE:
            output = self.push_symbol(output, self.list_heads.data[stack])
            stack = self.list_tails.data[stack]
        self.fields.append(output)
        return self.fields.append(stack)

    def push_symbol(self, tail: cython.int, symbol: cython.int) -> cython.int:
        """Return the ID of the list that has `symbol` on top of the list `tail`."""
        list_id = self.list_ids.intern_key(table.pack_key(tail, symbol))
        if list_id == self.list_heads.size:
            self.list_heads.append(symbol)
            self.list_tails.append(tail)
        return list_id
