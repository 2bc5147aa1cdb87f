"""The records that the window displays at one step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from engine.corpus import Tree
from engine.grammar import Rule

type Inset = Literal["cube", "structure"] | None
"""The kind of view that is displayed beside the input."""


class Shade(Enum):
    WHITE = "not reached"
    GREY = "in progress"
    BLACK = "finished"


class Token(NamedTuple):
    """A word, or a variable bound to a tree node."""

    text: str
    node: int | None = None


class Line(NamedTuple):
    """A dotted rule on the stack or, with no dot, a rule or an item that a cube combines."""

    head: str
    tokens: tuple[Token, ...]
    dot: int | None = None

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)

    def __str__(self) -> str:
        texts = [token.text for token in self.tokens]
        if self.dot is not None:
            texts.insert(self.dot, "•")
        return f"[{self.head} → {' '.join(texts)}]"


@dataclass(frozen=True)
class Scene:
    action: str
    sentence: str
    """A description of the step."""
    inference: str
    cell: int
    hypothesis: int
    """-1 if the step has no hypothesis."""
    shades: list[Shade]
    """The shade of each tree address. Empty if the input is a sentence."""
    fragment: list[int]
    """The tree addresses that the current rule matches, starting with its root."""
    next_node: int | None
    """The node after the dot of the top rule, or None if no node follows the dot."""
    lines: list[Line]
    output: tuple[str, ...]
    rule: Rule | None
    virtual_node_groups: Sequence[Sequence[int]] = ()
    """The tree nodes under the current virtual node, in contiguous groups."""
    edge: int = -1
    """The edge of the current rule, or -1."""
    tree: Tree | None = None
    """The tree that the addresses refer to. For a parse forest, it changes with the step."""
    edge_counts: Mapping[int, int] = field(default_factory=dict)
    """The number of a parse forest's edges at each address that has several."""


class BeamRow(NamedTuple):
    hypothesis: int
    status: str
    """One of `kept`, `recombined`, `pruned` and `waiting`."""
    reason: str
    """The reason for `status`, in two or three words."""
    score: float
    future_score: float
    output: tuple[str, ...]
    rule: int


class Structure(NamedTuple):
    """A search's auxiliary data structure, such as an agenda, as counts and a table."""

    title: str
    bars: Sequence[tuple[str, int]]
    columns: tuple[tuple[str, int], ...]
    """Each column's title and width in digits. A negative width marks a numeric column."""
    hypotheses: Sequence[int]
    """The hypothesis of each row, or -1."""
    format_row: Callable[[int], Sequence[str]]
