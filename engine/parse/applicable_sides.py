"""The source sides that one input might use, whatever other rules there are.

While that input is being inspected, an edit has to be applied to these sides only.
"""

from __future__ import annotations

from collections.abc import Sequence

import cython

from engine.core import views
from engine.core.lists import IntList
from engine.core.table import Table
from engine.grammar import packing
from engine.grammar.grammar import Grammar
from engine.grammar.trie import Trie


def find_applicable_sides(
    words: Sequence[str], grammar: Grammar, is_ordered: bool = True
) -> views.Ints:
    """Return the source sides of `grammar` whose runs of words all occur in `words`, in order.

    Unless `is_ordered`, any sequence of `words` counts as a run.
    """
    traversal = _TrieTraversal(words, grammar, is_ordered)
    traversal.visit_state(0, 0, 0)
    return traversal.sides.array()


@cython.final
@cython.cclass
class _TrieTraversal:
    trie: Trie
    words: IntList
    visited: Table
    sides: IntList
    is_ordered: cython.bint

    def __init__(self, words: Sequence[str], grammar: Grammar, is_ordered: bool) -> None:
        self.trie, self.visited, self.is_ordered = grammar.trie, Table(), is_ordered
        self.words, self.sides = IntList(), IntList()
        for word in words:
            self.words.append(grammar.names.get(word, -1))

    @cython.cfunc
    def visit_state(self, state: cython.int, first: cython.int, length: cython.int) -> cython.int:
        """Collect the sides that are reachable from the trie's `state`.

        The prefix read so far ends in a run of `length` words, whose earliest match is at `first`.
        """
        if state < 0:
            return self.sides.append(~state)
        trie, words = self.trie, self.words
        for start in range(first, words.size - length):
            if words.data[start + length] >= 0 and self.is_same_run(first, start, length):
                next_state = trie.step(
                    state, words.data[start + length] << packing.KIND_BITS | packing.WORD
                )
                if next_state and self.visited.get(next_state) < 0:
                    self.visited.put(next_state, 0, 0)
                    if self.is_ordered:
                        self.visit_state(next_state, start, length + 1)
                    else:
                        self.visit_state(next_state, 0, 0)
        for arc in range(trie.starts[state], trie.starts[state + 1]):
            if trie.tokens[arc] & packing.KIND_MASK != packing.WORD:
                self.visit_state(trie.targets[arc], first + length, 0)
        return 0

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_same_run(self, first: cython.int, start: cython.int, length: cython.int) -> cython.bint:
        """Return whether the runs of `length` words at `first` and at `start` are equal."""
        while length and self.words.data[first + length - 1] == self.words.data[start + length - 1]:
            length -= 1
        return length == 0
