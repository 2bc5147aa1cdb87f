"""The rule instances of one sentence pair, each with its location in the pair."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.core.views import Ints
from engine.corpus.pairs import SentencePair
from engine.extract.composer import Composer
from engine.extract.encoding import encode_corpus
from engine.extract.instances import (
    EXTENT_SIZE,
    SOURCE_END,
    SOURCE_START,
    TARGET_END,
    TARGET_START,
    TOP,
    Instances,
)
from engine.extract.methods import extract_instances
from engine.extract.settings import GhkmSettings, Settings
from engine.extract.spans import Span
from engine.grammar.kinds import RuleKind, classify_sides
from engine.grammar.packing import LINK_BITS
from engine.grammar.repack import invert_rows
from engine.grammar.rule import Rule, unpack_sides

_UNLIMITED = GhkmSettings(1, "none", None, None)


class PairRules:
    """Rules in the translation direction. `extents` and `tops` refer to the pair as stored.

    A rule's extent runs from its first word to its last: (start, end) in the source, then in the
    target. Its top is the tree address of its root, or -1.
    """

    def __init__(
        self, instances: Instances, token_texts: list[str], invert: bool, swap_extents: bool
    ) -> None:
        self._sides = invert_rows(*instances.get_rows()) if invert else instances.get_rows()
        self._token_texts = token_texts
        extents = instances.extents.array().reshape(-1, EXTENT_SIZE)
        source, target = [SOURCE_START, SOURCE_END], [TARGET_START, TARGET_END]
        self.tops = extents[:, TOP]
        self.extents = extents[:, target + source if swap_extents else source + target]

    def __len__(self) -> int:
        return len(self.tops)

    def __getitem__(self, row: int) -> Rule:
        source, target, links = (column[range(len(self))[row]].tolist() for column in self._sides)
        link_pairs = tuple(divmod(link, 1 << LINK_BITS) for link in links)
        return Rule(*unpack_sides(source, target, self._token_texts), links=link_pairs)

    @cached_property
    def kinds(self) -> Ints:
        return classify_sides(*self._sides[:2], np.arange(len(self), dtype=np.int32))

    def find_phrasal_rows(self, source: Span, target: Span) -> list[int]:
        """Return the rows of the phrasal rules whose words are exactly `source` and `target`."""
        has_extent = (self.extents == (*source, *target)).all(axis=1)
        return np.flatnonzero(has_extent & (self.kinds & RuleKind.PHRASAL > 0)).tolist()


class MinimalRule(NamedTuple):
    rule: Rule
    span: Span
    """The target span of the rule's root node, as (start, end)."""


def rules_of(pair: SentencePair, settings: Settings, inverted: bool = False) -> PairRules:
    """Return every rule instance that `settings` extracts from `pair`, including duplicates.

    The result's `tops` are addresses in the binarized tree.
    """
    (instances, token_texts), uses_trees = (
        extract_instances([pair], inverted, settings),
        settings.uses_trees,
    )
    return PairRules(instances, token_texts, inverted and uses_trees, inverted and not uses_trees)


class Tiling:
    """The minimal rules of a pair, identified by their frontier nodes, and their compositions."""

    def __init__(self, pair: SentencePair) -> None:
        encoded = encode_corpus([pair], True)
        self._token_texts, self._composer = (
            encoded.vocabulary.strings,
            Composer(encoded, _UNLIMITED),
        )
        self.spans = self._composer.compute_frontier_spans()
        self.owners: list[int] = []
        """For each tree address, the lowest frontier node at or above it."""
        self.parents: dict[int, int] = {}
        ancestors: list[int] = []
        for node in range(len(pair.tree) if pair.tree and self.spans else 0):
            while ancestors and pair.tree and pair.tree.ends[ancestors[-1]] <= node:
                ancestors.pop()
            if node in self.spans:
                self.parents |= {node: ancestors[-1]} if ancestors else {}
                ancestors.append(node)
            self.owners.append(ancestors[-1])

    def is_connected(self, nodes: Collection[int]) -> bool:
        return sum(self.parents.get(node) not in nodes for node in nodes) == 1

    def compose_rule(self, nodes: Collection[int]) -> Rule:
        """Return the composition of the minimal rules at `nodes`, which must be connected."""
        self._composer.write_composed_rule(nodes)
        return PairRules(self._composer.instances, self._token_texts, False, False)[-1]


def minimal_rules(pair: SentencePair) -> dict[int, MinimalRule]:
    """Return the minimal rule at each frontier node of `pair`, keyed by tree address."""
    tiling = Tiling(pair)
    return {
        node: MinimalRule(tiling.compose_rule([node]), span) for node, span in tiling.spans.items()
    }
