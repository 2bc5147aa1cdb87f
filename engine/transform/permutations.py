"""A rule's permutation, and the ways to bracket it.

A permutation lists the children, as the source numbers them, in the order of the target.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.core.views import Ints
from engine.grammar.blocks import factorize_permutation
from engine.transform.planner import Planner
from engine.transform.schemes import SCHEMES, choose_scheme

Permutation = tuple[int, ...]
"""Children are numbered from 0 here, and from 1 in text."""

_PATTERN_BEFORE_BRACES = re.compile(r"\([\d, ]*\)(?=\{)")
_OPENING, _CLOSING = "([{<⟨", ")]}>⟩"


@dataclass(frozen=True, eq=False)
class Bracketing:
    """A tree over the children. Child c is node c, and group g, after its members, node n + g.

    >>> print(factorize([5, 7, 4, 6, 1, 2, 3]))
    <(2,4,1,3){5, 7, 4, 6}, [[1, 2], 3]>

    `[ ]` keeps the order and `< >` reverses it; `( )` is a group with a gap in it or its members.
    """

    permutation: Permutation
    groups: Ragged

    @property
    def rank(self) -> int:
        """The maximum number of members of any group."""
        return int(self.groups.lengths.max(initial=min(len(self.permutation), 1)))

    @property
    def roots(self) -> list[int]:
        """The nodes that are in no group, in target order. A finished bracketing has one."""
        ungrouped = set(range(len(self.sources))) - set(self.groups.values.tolist())
        return sorted(ungrouped, key=self.get_first_target_bit)

    @cached_property
    def sources(self) -> list[int]:
        """For each node, its positions in the source, as a bitset."""
        return self._append_group_unions([1 << child for child in range(len(self.permutation))])

    @cached_property
    def targets(self) -> list[int]:
        return self._append_group_unions(
            [1 << int(position) for position in np.argsort(self.permutation)]
        )

    def get_first_target_bit(self, node: int) -> int:
        return self.targets[node] & -self.targets[node]

    def get_members(self, node: int) -> list[int]:
        """Return the members of `node` in target order. A child has none."""
        group = node - len(self.permutation)
        return (
            sorted(self.groups[group].tolist(), key=self.get_first_target_bit) if group >= 0 else []
        )

    def get_pattern(self, node: int) -> Permutation | None:
        """Return the permutation of the members of `node`, or None if it or a member has a gap."""
        members = self.get_members(node)
        if any(
            len(find_bit_spans(side[group_node])) > 1
            for group_node in (node, *members)
            for side in self.sides
        ):
            return None
        return compute_pattern([self.sources[member] for member in members])

    @property
    def sides(self) -> tuple[list[int], list[int]]:
        return self.sources, self.targets

    def join_nodes(self, members: Sequence[int]) -> Bracketing:
        """Return this bracketing with a new group of `members`."""
        return Bracketing(
            self.permutation, Ragged.concatenate([self.groups, Ragged.from_rows([members])])
        )

    def join_roots(self) -> Bracketing:
        """Return this bracketing with a final group over all ungrouped nodes, if it needs one."""
        return self.join_nodes(tops) if len(tops := self.roots) > 1 else self

    @cached_property
    def texts(self) -> list[str]:
        texts = [str(child + 1) for child in range(len(self.permutation))]
        for node in range(len(texts), len(self.sources)):
            member_text, pattern = (
                ", ".join(texts[member] for member in self.get_members(node)),
                self.get_pattern(node),
            )
            if pattern is None:
                texts.append(f"({member_text})")
            elif len(pattern) == 2:
                texts.append(f"<{member_text}>" if pattern[0] else f"[{member_text}]")
            else:
                texts.append(f"{format_permutation(pattern)}{{{member_text}}}")
        return texts

    def __str__(self) -> str:
        return " ".join(self.texts[node] for node in self.roots)

    def _append_group_unions(self, bitsets: list[int]) -> list[int]:
        for group in self.groups:
            bitsets.append(sum(bitsets[member] for member in group.tolist()))
        return bitsets


def factorize(permutation: Sequence[int]) -> Bracketing:
    """Return the minimum-rank bracketing of `permutation` without gaps, in linear time."""
    values = _to_zero_based(permutation)
    return Bracketing(tuple(values.tolist()), factorize_permutation(values))


def bracket(permutation: Sequence[int], scheme: str, target_weight: int = 1) -> Bracketing:
    """Return the bracketing of `permutation` under `scheme`.

    The scheme `optimal` counts each run in the target `target_weight` times.
    """
    normalized, strategy = (
        normalize_permutation(permutation),
        choose_scheme(scheme, tuple(SCHEMES)).strategy,
    )
    return Bracketing(normalized, Planner(strategy, target_weight).compute_groups(normalized))


def normalize_permutation(numbers: Sequence[int]) -> Permutation:
    """Validate `numbers`, which may count from 0 or from 1, and return them from 0."""
    return tuple(_to_zero_based(numbers).tolist())


def _to_zero_based(numbers: Sequence[int]) -> Ints:
    values = np.asarray(numbers, np.int64)
    values = values - (0 not in values)
    size = len(values)
    if not ((values >= 0) & (values < size)).all() or np.bincount(values).max(initial=1) > 1:
        raise EspalierError(
            f"a permutation of length {size} must contain each number from 1 to {size} once"
        )
    return values.astype(np.int32)


def parse_permutation(text: str) -> Permutation:
    """Return the zero-based permutation that `text` denotes.

    >>> parse_permutation("2413"), parse_permutation("(1, 3, 2)")
    ((1, 3, 0, 2), (0, 2, 1))
    """
    numbers = re.findall("[0-9]{1,9}", text)
    if not numbers or re.search(r"[^0-9\s,()]", text):
        raise EspalierError(
            f"a permutation must be written as numbers, such as 2 4 1 3, got {text!r}"
        )
    return normalize_permutation([*map(int, numbers if numbers[1:] else numbers[0])])


def parse_bracketing(text: str, permutation: Sequence[int]) -> Bracketing:
    """Parse `text` as a bracketing of `permutation`.

    Children are numbered from 1, in brackets of any kind. Omitted children stay ungrouped.

    >>> print(parse_bracketing("((2 1) 3)", [2, 4, 1, 3]))
    ((2, 1), 3) 4
    """
    normalized, groups = normalize_permutation(permutation), list[list[int]]()
    stack: list[list[int]] = [[]]
    unused = {str(child + 1): child for child in normalized}
    for token in re.findall(r"\d+|[^\s,]", _PATTERN_BEFORE_BRACES.sub("", text)):
        if token in _OPENING:
            stack.append([])
        elif token in _CLOSING and stack[1:]:
            if len(members := stack.pop()) > 1:
                groups.append(members)
                members = [len(normalized) + len(groups) - 1]
            stack[-1] += members
        elif token in unused:
            stack[-1].append(unused.pop(token))
        else:
            expected = f"balanced brackets, and each number from 1 to {len(normalized)} once"
            raise EspalierError(f"unexpected {token}; a bracketing must have {expected}")
    if stack[1:]:
        raise EspalierError("a bracket is not closed")
    return Bracketing(normalized, Ragged.from_rows(groups))


def format_permutation(permutation: Permutation) -> str:
    return f"({','.join(str(child + 1) for child in permutation)})"


def compute_pattern(values: Sequence[int]) -> Permutation:
    """Return the permutation that has the same relative order as `values`."""
    ranks = {value: rank for rank, value in enumerate(sorted(values))}
    return tuple(ranks[value] for value in values)


def find_bit_spans(bits: int) -> list[tuple[int, int]]:
    """Return the (start, end) of each run of 1 bits in `bits`.

    >>> find_bit_spans(0b110111)
    [(0, 3), (4, 6)]
    """
    return [match.span() for match in re.finditer("1+", f"{bits:b}"[::-1])]


def blocking_children(permutation: Sequence[int]) -> Permutation | None:
    """Return four children of `permutation`, in target order, with the pattern 2413 or 3142.

    The result is None if the permutation is binarizable.

    >>> blocking_children([5, 7, 4, 6, 1, 2, 3])
    (4, 6, 3, 5)
    """
    tree = factorize(permutation)
    representatives = list(range(len(tree.permutation)))
    for group in tree.groups:
        children = [representatives[member] for member in group.tolist()]
        if len(children) > 2:
            return next(_find_crossings(children))
        representatives.append(children[0])
    return None


def _find_crossings(children: list[int]) -> Iterator[Permutation]:
    """Yield quadruples of `children` with the pattern 2413 or 3142.

    In both patterns the outer two values lie between the inner two, in the opposite order.
    """
    for left, right in combinations(range(1, len(children) - 1), 2):
        second, third = children[left], children[right]
        low, high = sorted((second, third))
        first_candidates, last_candidates = (
            [child for child in side if low < child < high]
            for side in (children[:left], children[right + 1 :])
        )
        if first_candidates and last_candidates:
            first, last = (
                (min(first_candidates), max(last_candidates))
                if second > third
                else (max(first_candidates), min(last_candidates))
            )
            if (first < last) == (second > third):
                yield first, second, third, last
