"""Kinds of rule, by their use of words and variables. A rule may have several kinds.

phrasal                   (VP (VBZ is) (VBG singing)) ||| está cantando
non-constituent           (S (EX there) (VP (VBP are) [NP])) ||| hay [NP]
non-contiguous            (VP (VB put) [NP] (PRT on)) ||| poner [NP]
word-insertion            (NP (DT the) [NNS]) ||| [NNS]
multilevel-reordering     (S [NP:1] (VP [VB:2] [NP:3])) ||| [2] [1] [3]
lexicalized-reordering    (NP [NP:1] (PP (IN of) [NP:2])) ||| [2] de [1]
"""

from __future__ import annotations

from enum import IntFlag
from functools import lru_cache

import cython
import numpy as np
from numpy.typing import ArrayLike

from engine.core import views
from engine.core.lists import IntList
from engine.core.ragged import Ragged
from engine.grammar import packing
from engine.grammar.grammar import Grammar
from engine.grammar.unpacking import UnpackedRule, UnpackedSide


class RuleKind(IntFlag):
    PHRASAL = 1  # each side has one run of words
    NON_CONSTITUENT = 2  # phrasal, and no node of a tree yields exactly those words
    NON_CONTIGUOUS = 4  # a side has several runs of words
    WORD_INSERTION = 8  # only one side has words
    MULTILEVEL_REORDERING = 16  # the other side separates the variables under some node
    LEXICALIZED_REORDERING = 32  # the rule has words, and changes the order of its variables


KINDS = {str(kind.name).lower().replace("_", "-"): kind for kind in RuleKind}

PHRASAL = cython.declare(cython.int, RuleKind.PHRASAL)
NON_CONSTITUENT = cython.declare(cython.int, RuleKind.NON_CONSTITUENT)
NON_CONTIGUOUS = cython.declare(cython.int, RuleKind.NON_CONTIGUOUS)
WORD_INSERTION = cython.declare(cython.int, RuleKind.WORD_INSERTION)
MULTILEVEL_REORDERING = cython.declare(cython.int, RuleKind.MULTILEVEL_REORDERING)
LEXICALIZED_REORDERING = cython.declare(cython.int, RuleKind.LEXICALIZED_REORDERING)


@lru_cache(maxsize=1)
def kinds_of(grammar: Grammar) -> views.Ints:
    """Return the `RuleKind` flags of each rule of `grammar`."""
    grammar.verify_all()
    return classify_sides(grammar.sources, grammar.columns.targets, grammar.source_ids)


def classify_sides(sources: Ragged, targets: Ragged, source_ids: views.ReadInts) -> views.Ints:
    """Return the `RuleKind` flags of each of `targets`, whose sources `source_ids` gives."""
    rule, kinds = UnpackedRule(sources, targets), IntList(capacity=len(source_ids))
    source_positions, target_positions = IntList(), IntList()
    source, target = rule.source, rule.target
    for row in range(len(source_ids)):
        rule.read(source_ids[row], row)
        source_run_count, target_run_count = (
            _count_word_runs(source, source_positions),
            _count_word_runs(target, target_positions),
        )
        flags: cython.int = NON_CONTIGUOUS * (source_run_count > 1 or target_run_count > 1)
        flags |= WORD_INSERTION * ((source_run_count > 0) != (target_run_count > 0))
        if source_run_count == 1 and target_run_count == 1:
            is_constituent = _is_constituent(source) and _is_constituent(target)
            flags |= PHRASAL if is_constituent else PHRASAL | NON_CONSTITUENT
        for child in range(target_positions.size):
            if target_positions.data[child] != child:
                flags |= LEXICALIZED_REORDERING * (source_run_count + target_run_count > 0)
                if _has_separated_children(source, target_positions) or _has_separated_children(
                    target, source_positions
                ):
                    flags |= MULTILEVEL_REORDERING
                break
        kinds.append(flags)
    return kinds.array()


def count_kinds(kinds: ArrayLike) -> dict[str, int]:
    return {name: int(np.count_nonzero(np.asarray(kinds) & kind)) for name, kind in KINDS.items()}


def get_kind_names(flags: int) -> list[str]:
    return [name for name, kind in KINDS.items() if flags & kind]


@cython.cfunc
def _count_word_runs(side: UnpackedSide, positions: IntList) -> cython.int:
    """Return the number of word runs in `side`, and store each child's position in `positions`."""
    positions.size = 0
    positions.reserve(side.labels.size)
    run_count, position, in_run = 0, 0, False
    for index in range(side.kinds.size):
        kind, child = side.kinds.data[index], side.children.data[index]
        if child >= 0 and side.segments.data[index] == 0:
            positions.data[child], position = position, position + 1
        if child >= 0 or (kind != packing.OPEN and kind != packing.CLOSE):
            run_count += kind == packing.WORD and not in_run
            in_run = kind == packing.WORD
    return run_count


@cython.cfunc
@cython.exceptval(check=False)
def _find_node_end(side: UnpackedSide, start: cython.int) -> cython.int:
    """Return the index of the CLOSE that matches the OPEN at `start`."""
    depth: cython.int = 0
    for index in range(start, side.kinds.size):
        depth += (side.kinds.data[index] == packing.OPEN) - (
            side.kinds.data[index] == packing.CLOSE
        )
        if depth == 0:
            return index
    return side.kinds.size


@cython.cfunc
@cython.exceptval(check=False)
def _is_constituent(side: UnpackedSide) -> cython.bint:
    """Return whether `side` is flat, or has a node that covers all its words and no variable."""
    for start in range(side.kinds.size):
        if side.kinds.data[start] == packing.OPEN:
            word_count, variable_count = 0, 0
            for index in range(start, _find_node_end(side, start)):
                word_count += side.kinds.data[index] == packing.WORD
                variable_count += side.children.data[index] >= 0
            if word_count == side.word_count and not variable_count:
                return True
    return not side.is_tree


@cython.cfunc
@cython.exceptval(check=False)
def _has_separated_children(side: UnpackedSide, other_positions: IntList) -> cython.bint:
    """Return whether the variables under an inner node of `side` have gaps in `other_positions`."""
    for start in range(1, side.kinds.size):
        if side.kinds.data[start] == packing.OPEN:
            low, high, child_count = other_positions.size, 0, 0
            for index in range(start, _find_node_end(side, start)):
                if (child := side.children.data[index]) >= 0 and side.segments.data[index] == 0:
                    position = other_positions.data[child]
                    low, high, child_count = (
                        min(low, position),
                        max(high, position + 1),
                        child_count + 1,
                    )
            if high - low > child_count:
                return True
    return False
