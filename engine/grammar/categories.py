"""The category of a variable or of a rule's head: a label and a segment count on each side."""

from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from engine.core.views import Ints
from engine.core.vocabulary import Vocabulary
from engine.grammar.rule import GAP, Rule, Side, Variable
from engine.grammar.virtual import is_virtual


class Role(IntEnum):
    PLAIN = 0
    NOTHING = 1  # the head of a null adjunction rule
    OPTIONAL = 2  # an adjunction site that accepts either of the roles above
    DECODER = 3  # the decoder's internal symbols, which must not collide with any label


class Category(NamedTuple):
    source: str
    target: str
    source_segments: int = 1
    target_segments: int = 1
    role: Role = Role.PLAIN

    def __str__(self) -> str:
        """Join the labels, omitting a redundant one, and append * for an auxiliary tree."""
        labels = [self.source] if self.source == self.target else [self.source, self.target]
        name = "/".join(labels[1:] if labels[0] == "X" and labels[1:] else labels)
        return name + "*" * (self.has_gaps and not self.is_virtual)

    @property
    def labels(self) -> tuple[str, str]:
        return self.source, self.target

    @property
    def has_gaps(self) -> bool:
        return (self.source_segments, self.target_segments) != (1, 1)

    @property
    def is_virtual(self) -> bool:
        return is_virtual(self.source)

    @property
    def is_standalone(self) -> bool:
        """Whether the category can be the root of a derivation, or a child of a glue rule."""
        return not (self.has_gaps or self.is_virtual)

    @property
    def fillers(self) -> tuple[Category, ...]:
        """The head categories that can substitute for a variable of this category."""
        if self.role is not Role.OPTIONAL:
            return (self,)
        return self._replace(role=Role.PLAIN), self._replace(role=Role.NOTHING)

    @property
    def null_rule(self) -> Rule:
        return Rule(
            Side(self.source, (GAP,), is_tree=True), Side(self.target, (GAP,), is_tree=True)
        )


GLUE = Category("GLUE", "GLUE", role=Role.DECODER)
"""The S of the glue rules S -> X and S -> S X."""
COPY = Category("X", "X")
"""The category of a pass-through word."""


def get_head_category(rule: Rule) -> Category:
    source, target = rule.sides
    role = Role.NOTHING if rule.is_null_adjunction else Role.PLAIN
    return Category(source.label, target.label, len(source.segments), len(target.segments), role)


def get_tail_categories(rule: Rule) -> list[Category]:
    sites = [*rule.source.sites, *rule.target.sites]
    optional = {site.child for site in sites} - {site.child for site in sites if site.obligatory}
    tails = []
    for child in range(rule.rank):
        source, target = (
            [
                leaf.label
                for leaf in side.leaves
                if isinstance(leaf, Variable) and leaf.child == child
            ]
            for side in rule.sides
        )
        role = Role.OPTIONAL if child in optional else Role.PLAIN
        tails.append(Category(source[0], target[0], len(source), len(target), role))
    return tails


class Categories:
    """Assigns ids to categories. One with the same plain label on both sides has that name's id."""

    def __init__(self, names: Vocabulary) -> None:
        self._names = names
        self._name_count = len(names)
        self._complex_categories: list[Category] = []
        self._complex_ids: dict[Category, int] = {}

    def __len__(self) -> int:
        return self._name_count + len(self._complex_categories)

    def __getitem__(self, category_id: int) -> Category:
        if category_id < self._name_count:
            return Category(self._names.strings[category_id], self._names.strings[category_id])
        return self._complex_categories[category_id - self._name_count]

    def get_id(self, category: Category) -> int:
        if (
            category == Category(category.source, category.source)
            and category.source in self._names
        ):
            return self._names[category.source]
        if category not in self._complex_ids:
            self._complex_ids[category] = len(self)
            self._complex_categories.append(category)
        return self._complex_ids[category]

    def match_label_prefixes(self, *prefixes: str) -> Ints:
        """Return, by category id, whether the source label starts with one of `prefixes`.

        One extra final entry, 0, stands for any category that is added later.
        """
        labels = chain(
            islice(self._names.strings, self._name_count),
            (category.source for category in self._complex_categories),
        )
        return np.array([*(label.startswith(prefixes) for label in labels), False], np.int32)

    def list_optional_sites(self) -> list[Category]:
        return [category for category in self._complex_categories if category.role is Role.OPTIONAL]
