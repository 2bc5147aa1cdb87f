"""Queries for the pages that browse an input's forest and build derivations from it."""

from functools import lru_cache
from typing import NamedTuple

from engine.core.progress import Progress, ignore_progress
from engine.grammar.derived import DerivationTree
from workbench.choosing import Chooser, Draft, Entry, ForestNode, Option, chooser
from workbench.queries.model_cache import Model, get_translator


class Position(NamedTuple):
    """A node of the forest: the one at `step` of `via`, or else of the user's derivation."""

    draft: Draft | None = None
    """The user's derivation, or None for the initial one."""
    step: int = 0
    via: Draft | None = None
    """Another derivation, through which the user reached a node that `draft` may not have."""


class Tail(NamedTuple):
    node: ForestNode
    step: int
    """The step at which the draft of the hyperedge's option rewrites `node`."""


class Choices(NamedTuple):
    """The options at `step` of `draft`, which are the incoming hyperedges of its node."""

    draft: Draft
    step: int
    current: Draft
    """The user's derivation. It is `draft` unless the node is outside it."""
    entries: list[Entry]
    steps: DerivationTree
    options: list[Option]
    option_count: int
    """The number of options, including those beyond `choosing.MAX_OPTIONS`."""
    tails: list[list[Tail]]
    """The tails of each of `options`."""
    words: tuple[str, ...]
    nodes: list[ForestNode]
    """The node that each step of `draft` rewrites."""
    path: list[int]
    """The steps of `draft` from its root down to `step`."""
    found: Draft
    best: Draft

    @property
    def current_index(self) -> int | None:
        """The index of the option that the user's derivation contains."""
        drafts = [option.draft.choices for option in self.options]
        return drafts.index(self.current.choices) if self.current.choices in drafts else None


def list_options(
    model: Model,
    search: tuple[str, str, int | None],
    position: Position,
    is_manual: bool,
    *,
    progress: Progress,
) -> Choices:
    progress("Listing the options", 0, 0)
    return build_choices(_get_chooser(model, *search), position, is_manual)


def build_choices(editor: Chooser, position: Position, is_manual: bool = False) -> Choices:
    """Return the options at `position`.

    If `is_manual`, only the choices before its step are fixed, and the rest are searched again.
    """
    step, current = position.step, position.draft or (editor.best if is_manual else editor.found)
    draft = current = editor.completed(current, step) if is_manual and step else current
    nodes = editor.list_nodes(draft)
    if position.via:
        if (node := editor.get_node(position.via, step)) in nodes:
            step = nodes.index(node)
        else:
            draft, nodes = position.via, editor.list_nodes(position.via)
    has_options = step < len(draft.choices)
    options = editor.options(draft, step) if has_options else []
    visible_draft = draft._replace(choices=draft.choices[: step if is_manual else None])
    tails = [
        [
            Tail(editor.get_node(option.draft, tail_step), tail_step)
            for tail_step in editor.list_tail_steps(option.draft, step)
        ]
        for option in options
    ]
    return Choices(
        draft,
        step,
        current,
        editor.list_entries(visible_draft),
        editor.build_steps(visible_draft.choices),
        options,
        editor.count_options(draft, step) if has_options else 0,
        tails,
        tuple(editor.forest.input.words),
        nodes,
        editor.list_path_steps(draft, step) if has_options else [],
        editor.found,
        editor.best,
    )


@lru_cache(maxsize=1)
def _get_chooser(model: Model, source: str, decoder: str, beam: int | None) -> Chooser:
    return chooser(get_translator(model, source, ignore_progress), source, decoder, beam)
