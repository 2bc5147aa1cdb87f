"""A derivation as a tree of rules, and the two trees that it derives.

Substitution and adjunction are one operation here. A rule's side is split at its gaps into runs of
brackets and words, and each run replaces the parent's variable for that segment. The foot of an
auxiliary tree is a gap, so its brackets enclose the children of the site.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from engine.corpus.tree import Tree
from engine.grammar.rule import GAP, Fragment, Leaf, Rule, Side, Variable
from engine.grammar.weights import FALLBACK_FEATURE

EMPTY = "ε"
SOURCE, TARGET = 0, 1
_SENTENCE_MARKERS = "<s>", "</s>"


class Slot(NamedTuple):
    """A linked pair of nonterminals: one child of the rule of one step."""

    step: int
    child: int


ROOT = Slot(-1, 0)


class Step(NamedTuple):
    slot: Slot
    rule: Rule


class Origin(NamedTuple):
    """The step that produced a node or a leaf of a derived tree."""

    step: int
    slot: Slot | None = None
    """The slot that the node represents, or that its rule filled."""
    word: int | None = None
    """The index of the word among its rule's words."""


class _Token(NamedTuple):
    text: str
    origin: Origin
    opens_node: bool = False


type _Run = list[_Token | _Run | None]
"""None closes a node. A child's run is nested, since copying it would be quadratic in the depth."""


@dataclass(frozen=True)
class DerivedTree:
    """A derived tree. A node with no children gets the leaf ε, and an open slot is a leaf too."""

    tree: Tree
    origins: tuple[Origin, ...]

    @property
    def word_nodes(self) -> list[int]:
        return [node for node, origin in enumerate(self.origins) if origin.word is not None]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.tree.labels[node] for node in self.word_nodes)

    def trim_to_words(
        self, is_spliced_label: Callable[[str], bool] = lambda _: False
    ) -> Tree | None:
        """Return the tree without its wordless nodes, or None if it has no words.

        An inner node whose label satisfies `is_spliced_label` is replaced by its children.
        """
        tree, word_count_before, kept_count_before = self.tree, [0], [0]
        for origin in self.origins:
            word_count_before.append(word_count_before[-1] + (origin.word is not None))
        kept_nodes = []
        for node, label in enumerate(tree.labels):
            is_spliced = node and not tree.is_word(node) and is_spliced_label(label)
            if word_count_before[tree.ends[node]] > word_count_before[node] and not is_spliced:
                kept_nodes.append(node)
            kept_count_before.append(len(kept_nodes))
        labels = tuple(tree.labels[node] for node in kept_nodes)
        return (
            Tree(labels, tuple(kept_count_before[tree.ends[node]] for node in kept_nodes))
            if kept_nodes
            else None
        )


@dataclass(frozen=True)
class DerivationTree:
    """Each step fills a slot that an earlier one opened, so any prefix is a derivation too."""

    steps: tuple[Step, ...] = ()
    has_sentence_markers: bool = False
    """Whether <s> and </s> in the rules are sentence boundaries, and not words."""

    def __len__(self) -> int:
        return len(self.steps)

    def prefix(self, length: int) -> DerivationTree:
        return replace(self, steps=self.steps[:length])

    def then(self, slot: Slot, rule: Rule) -> DerivationTree:
        return replace(self, steps=(*self.steps, Step(slot, rule)))

    @property
    def open_slots(self) -> list[Slot]:
        filled = {step.slot for step in self.steps}
        slots = [
            Slot(step_index, child)
            for step_index, step in enumerate(self.steps)
            for child in range(step.rule.rank)
        ]
        return [slot for slot in (ROOT, *slots) if slot not in filled]

    @property
    def next_slot(self) -> Slot | None:
        """The first open slot in target order, provided that the steps were added in that order."""

        def get_sort_key(slot: Slot) -> tuple[int, int]:
            order = self.steps[slot.step].rule.permutation if self else (0,)
            return -slot.step, order.index(slot.child)

        return min(self.open_slots, key=get_sort_key, default=None)

    def is_adjunction_slot(self, slot: Slot) -> bool:
        """Return whether `slot` is filled by adjunction rather than by substitution."""
        sides = self.steps[slot.step].rule.sides if slot != ROOT else ()
        return any(site.child == slot.child for side in sides for site in side.sites)

    def derived(self, side: int) -> DerivedTree:
        """Return the derived tree of `side`, `SOURCE` or `TARGET`. It needs at least one step."""
        runs: dict[Slot, list[_Run]] = {}
        for step_index, (slot, rule) in reversed(list(enumerate(self.steps))):
            is_adjoined = slot != ROOT and any(
                site.child == slot.child for site in self.steps[slot.step].rule.sides[side].sites
            )
            runs[slot] = _RunBuilder(step_index, runs, is_adjoined).build_runs(
                rule.sides[side], slot
            )
        return _build_tree(_flatten_runs(runs[ROOT]))

    def derive_without_markers(self, side: int) -> DerivedTree:
        """Return `derived(side)`, in which a sentence marker does not count as a word."""
        derived = self.derived(side)
        if not self.has_sentence_markers:
            return derived
        # A fallback rule copies a marker of the input itself, which is output as a word.
        is_copy = [FALLBACK_FEATURE in rule.features for _, rule in self.steps]
        origins = (
            origin._replace(word=None)
            if label in _SENTENCE_MARKERS and not is_copy[origin.step]
            else origin
            for label, origin in zip(derived.tree.labels, derived.origins, strict=True)
        )
        return replace(derived, origins=tuple(origins))

    def alignment(self) -> list[tuple[int, int]]:
        """Return the source-target word alignment. A rule without one aligns all its word pairs."""
        source, target = (
            {tree.origins[node][::2]: position for position, node in enumerate(tree.word_nodes)}
            for tree in map(self.derive_without_markers, (SOURCE, TARGET))
        )
        return sorted(
            (source[step_index, source_word], target[step_index, target_word])
            for step_index, (_, rule) in enumerate(self.steps)
            for source_word, target_word in rule.links
            or product(*(range(len(side.words)) for side in rule.sides))
            if (step_index, source_word) in source and (step_index, target_word) in target
        )


class _RunBuilder:
    """Splits one side into runs. Unless the side is adjoined, each run closes its own brackets."""

    def __init__(self, step: int, runs_by_slot: dict[Slot, list[_Run]], is_adjoined: bool) -> None:
        self._step, self._runs_by_slot, self._is_adjoined = step, runs_by_slot, is_adjoined
        self._runs: list[_Run] = [[]]
        self._open_nodes: list[_Token] = []
        self._word_count = 0

    def build_runs(self, side: Side, slot: Slot) -> list[_Run]:
        self._add_item(side, slot)
        return self._runs

    def _add_item(self, item: Leaf | Fragment, filled_slot: Slot | None = None) -> None:
        run = self._runs[-1]
        if isinstance(item, str):
            run.append(_Token(item, Origin(self._step, word=self._word_count)))
            self._word_count += 1
        elif isinstance(item, Variable):
            slot = Slot(self._step, item.child)
            placeholder = _Token(item.label + "′" * item.segment, Origin(self._step, slot))
            run.append(
                self._runs_by_slot[slot][item.segment]
                if slot in self._runs_by_slot
                else placeholder
            )
        elif item is GAP:
            split_nodes = [] if self._is_adjoined else self._open_nodes
            run += [None] * len(split_nodes)
            self._runs.append(
                [_Token(f"{node.text}′", Origin(self._step), True) for node in split_nodes]
            )
        else:
            site = Slot(self._step, item.site.child) if item.site else None
            token = _Token(item.label, Origin(self._step, site or filled_slot), True)
            before, after = (
                self._runs_by_slot[site] if site and site in self._runs_by_slot else (token, None)
            )
            run.append(before)
            self._open_nodes.append(token)
            for child in item.children:
                self._add_item(child)
            self._open_nodes.pop()
            self._runs[-1].append(after)


def _flatten_runs(runs: list[_Run]) -> Iterator[_Token | None]:
    stack: _Run = [*reversed(runs)]
    while stack:
        if isinstance(item := stack.pop(), list):
            stack += reversed(item)
        else:
            yield item


def _build_tree(tokens: Iterable[_Token | None]) -> DerivedTree:
    labels: list[str] = []
    ends: list[int] = []
    origins: list[Origin] = []
    open_nodes: list[int] = []

    def add_node(text: str, origin: Origin) -> None:
        labels.append(text)
        origins.append(origin)
        ends.append(len(labels))

    for token in tokens:
        if token is None:
            if (node := open_nodes.pop()) == len(labels) - 1:
                add_node(EMPTY, Origin(origins[node].step))
            ends[node] = len(labels)
        else:
            open_nodes += [len(labels)] * token.opens_node
            add_node(token.text, token.origin)
    return DerivedTree(Tree(tuple(labels), tuple(ends)), tuple(origins))
