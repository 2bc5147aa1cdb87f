"""A model in the terms that the toolkits share. Each toolkit's module writes it in its own way."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from engine.core.errors import EspalierError
from engine.corpus import Tree
from engine.features.reordering_table import ReorderingTable
from engine.grammar.grammar import Grammar
from engine.grammar.packing import KIND_BITS, KIND_MASK
from engine.grammar.symbols import Kind
from engine.lm.model import LanguageModel


class UnsupportedModel(EspalierError):
    """A toolkit cannot hold some part of the model, or would score it differently."""


class ModelKind(Enum):
    PHRASE_BASED = auto()
    STRING_INPUT = auto()
    TREE_INPUT = auto()


@dataclass(frozen=True)
class Penalties:
    """The score of each word and each rule of a derivation, whichever table the rule is from."""

    target_word: float = 0.0
    source_word: float = 0.0
    rule: float = 0.0
    by_rank: Mapping[int, float] = field(default_factory=dict)

    def __sub__(self, other: Penalties) -> Penalties:
        by_rank = Counter[int](self.by_rank)
        by_rank.subtract(other.by_rank)
        return Penalties(
            self.target_word - other.target_word,
            self.source_word - other.source_word,
            self.rule - other.rule,
            by_rank,
        )

    def compute_score(self, target_word_count: Any, source_word_count: Any, rank: Any) -> Any:
        """Return the score of a rule with these counts, or of each rule if they are arrays."""
        return (
            self.target_word * target_word_count
            + self.source_word * source_word_count
            + self.rule
            + sum(score * (rank == key) for key, score in self.by_rank.items())
        )


class Table(NamedTuple):
    """Rules with one label for both sides, and without trees unless the input is a tree."""

    grammar: Grammar
    span_limit: int = 0
    rule_limit: int = 0
    starts_sentence: bool = False


class GlueKind(Enum):
    FIRST = auto()
    NEXT = auto()
    WHOLE = auto()


class GlueRule(NamedTuple):
    """Allows a constituent to be the first of a sentence, a later one, or the only one."""

    kind: GlueKind
    label: str
    score: float
    """The whole score of the step, with the penalties."""


class Copying(NamedTuple):
    """The fallback rules, which copy a word or keep the order of a tree node's children."""

    policy: str
    """`all`, `uncovered` or `none`, as in `Conventions.copy_policy`."""
    score: float
    """The score of a fallback rule, without the penalties."""
    label: str = "X"
    drops_words: bool = False
    keeps_numbers: bool = False
    suffix: str = ""


class WeightedLanguageModel(NamedTuple):
    model: LanguageModel
    weight: float
    """The weight of the base-10 log probability."""
    unknown_weight: float = 0.0


class Reordering(NamedTuple):
    table: ReorderingTable
    weights: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class SystemModel:
    kind: ModelKind
    tables: tuple[Table, ...]
    weights: Mapping[str, float]
    """The weight of each feature that the rules carry."""
    penalties: Penalties
    copying: Copying
    language_models: tuple[WeightedLanguageModel, ...]
    glue: tuple[GlueRule, ...] = ()
    distortion_weight: float = 0.0
    distortion_limit: int = 0
    reorderings: tuple[Reordering, ...] = ()
    tree_binarization: str = "none"
    max_input_words: int = 0
    input_trees: tuple[Tree, ...] = ()

    def collect_target_words(self) -> set[str]:
        words: set[str] = set()
        for grammar in (table.grammar for table in self.tables):
            tokens = np.unique(grammar.columns.targets.values)
            word_ids = tokens[tokens & KIND_MASK == Kind.WORD] >> KIND_BITS
            words.update(grammar.name_texts[word_id] for word_id in word_ids)
        return words
