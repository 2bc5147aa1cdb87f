"""One synchronous rule, as an immutable value to inspect, print and draw.

Each side is a label over words, variables and gaps, optionally bracketed as a tree fragment. Gaps
split a side's yield into segments, and a variable stands for one segment of one child. One segment
per side covers SCFG, phrases and tree-to-string rules; binarization can leave several; the foot of
a TAG auxiliary tree is a gap, and an adjunction site lies between two segments of a child.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any

from engine.grammar import notation
from engine.grammar.packing import KIND_BITS, KIND_MASK, SEGMENT_BITS, SEGMENT_MASK
from engine.grammar.provenance import Provenance
from engine.grammar.symbols import Kind, Symbol


@dataclass(frozen=True, slots=True)
class Variable:
    """One segment of a child. Children are numbered from 0 in source order."""

    child: int
    label: str
    segment: int = 0


class Gap(Enum):
    GAP = "..."


GAP = Gap.GAP

Leaf = str | Variable | Gap


@dataclass(frozen=True, slots=True)
class Site:
    """Marks a node at which a child, an auxiliary tree, adjoins."""

    child: int
    obligatory: bool = False


@dataclass(frozen=True, slots=True)
class Fragment:
    label: str
    children: tuple[Leaf | Fragment, ...]
    site: Site | None = field(default=None, kw_only=True)

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        inner_leaves = tuple(
            leaf
            for child in self.children
            for leaf in (child.leaves if isinstance(child, Fragment) else (child,))
        )
        if self.site is None:
            return inner_leaves
        child = self.site.child
        return (Variable(child, self.label), *inner_leaves, Variable(child, self.label, 1))

    @property
    def sites(self) -> tuple[Site, ...]:
        descendant_sites = (
            site for child in self.children if isinstance(child, Fragment) for site in child.sites
        )
        return (self.site, *descendant_sites) if self.site else tuple(descendant_sites)


@dataclass(frozen=True, slots=True)
class Side(Fragment):
    """A tree fragment if `is_tree`, and otherwise a flat string under a head."""

    is_tree: bool = False

    @property
    def segments(self) -> tuple[tuple[str | Variable, ...], ...]:
        segments: list[list[str | Variable]] = [[]]
        for leaf in self.leaves:
            if leaf is GAP:
                segments.append([])
            else:
                segments[-1].append(leaf)
        return tuple(map(tuple, segments))

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(leaf for leaf in self.leaves if isinstance(leaf, str))


@dataclass(frozen=True, slots=True)
class Rule:
    """`str(rule)` gives the two sides in the native notation."""

    source: Side
    target: Side
    features: Mapping[str, float] = field(default_factory=dict, hash=False)
    counts: tuple[float, ...] = ()
    """How often the rule, its source side and its target side were observed, where known."""
    links: tuple[tuple[int, int], ...] = ()
    """The word alignment, as source and target indices among the rule's words."""
    examples: tuple[int, ...] = field(default=(), compare=False)
    """Sentence pairs (from 0) that the rule was extracted from."""
    provenance: Provenance | None = field(default=None, compare=False, repr=False)
    """The provenance of the grammar that the rule was taken from."""

    @property
    def tails(self) -> tuple[str, ...]:
        """The source label of each child."""
        variables = (leaf for leaf in self.source.leaves if isinstance(leaf, Variable))
        return tuple(variable.label for variable in variables if variable.segment == 0)

    @property
    def rank(self) -> int:
        return len(self.tails)

    @property
    def permutation(self) -> tuple[int, ...]:
        """The children in order of first occurrence on the target side."""
        variables = (leaf for leaf in self.target.leaves if isinstance(leaf, Variable))
        return tuple(dict.fromkeys(variable.child for variable in variables))

    @property
    def inverse(self) -> Rule:
        """The rule with its sides exchanged. It keeps the alignment, but no features or counts."""
        new_indices = {child: index for index, child in enumerate(self.permutation)}

        def renumber_children(item: Any) -> Any:
            if isinstance(item, Variable | Site):
                return replace(item, child=new_indices[item.child])
            if isinstance(item, Fragment):
                children = tuple(map(renumber_children, item.children))
                return replace(item, children=children, site=renumber_children(item.site))
            return item

        links = tuple(sorted((target, source) for source, target in self.links))
        return Rule(renumber_children(self.target), renumber_children(self.source), links=links)

    @property
    def is_null_adjunction(self) -> bool:
        """Whether this is a null adjunction: each side is a bare foot node."""
        return all(
            side.is_tree and side.children == (GAP,) and not side.site for side in self.sides
        )

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.source, self.target

    @property
    def source_text(self) -> str:
        return _format_side(self.source, None, ())

    @property
    def target_text(self) -> str:
        return _format_side(self.target, self.source.label, self.tails)

    def __str__(self) -> str:
        return f"{self.source_text} ||| {self.target_text}".rstrip(" ")

    def _repr_html_(self) -> str:
        from engine.core import notebook

        figures = {}
        for caption, side in zip(("Source", "Target"), self.sides, strict=True):
            labels, sizes, is_variable = zip(*_list_drawn_nodes(side), strict=True)
            ends = [node + size for node, size in enumerate(sizes)]
            variables = {node for node, flag in enumerate(is_variable) if flag}
            figures[caption] = notebook.format_tree_svg(labels, ends, variables)
        features = notebook.format_caption(notebook.format_features(self.features))
        return notebook.format_output(notebook.format_figures(figures), features)


def _list_drawn_nodes(item: Leaf | Fragment) -> list[tuple[str, int, bool]]:
    """Return each node's label, its subtree's size and whether it is a variable, in preorder."""
    match item:
        case str():
            return [(item, 1, False)]
        case Gap():
            return [(item.value, 1, True)]
        case Variable(child, label, segment):
            return [(f"{label}:{child + 1}{'′' * segment}", 1, True)]
    nodes = [node for child in item.children for node in _list_drawn_nodes(child)]
    nodes = nodes or [("ε", 1, True)]
    label = f"{item.label}:{item.site.child + 1}" if item.site else item.label
    return [(label, 1 + len(nodes), False), *nodes]


def unpack_sides(
    source: Iterable[int], target: Iterable[int], names: Sequence[str]
) -> tuple[Side, Side]:
    """Decode `source` and `target`, whose tokens index `names`; see `engine.grammar.symbols`."""
    tails: list[str] = []
    source_side = _unpack_side(source, names, tails, None)
    return source_side, _unpack_side(target, names, tails, source_side.label)


def _unpack_side(
    tokens: Iterable[int], names: Sequence[str], tails: list[str], source_head: str | None
) -> Side:
    """Decode `tokens`: a source side, which fills `tails`, if `source_head` is None."""
    labels = [source_head or ""]
    sites: list[Site | None] = [None]
    child_lists: list[list[Leaf | Fragment]] = [[]]
    target_label = None
    pending_site_obligatory: bool | None = None

    def add_variable(variable: Variable) -> None:
        nonlocal pending_site_obligatory
        if pending_site_obligatory is None:
            child_lists[-1].append(variable)
        else:
            open_node(variable.label, Site(variable.child, pending_site_obligatory))
            pending_site_obligatory = None

    def open_node(label: str, site: Site | None) -> None:
        labels.append(label)
        sites.append(site)
        child_lists.append([])

    for token in tokens:
        payload = token >> KIND_BITS
        match token & KIND_MASK:
            case Kind.WORD:
                child_lists[-1].append(names[payload])
            case Kind.OPEN:
                open_node(names[payload], None)
            case Kind.SITE:
                pending_site_obligatory = bool(payload)
            case Kind.CLOSE if len(child_lists) == 2:
                return Side(labels[1], tuple(child_lists[1]), is_tree=True, site=sites[1])
            case Kind.CLOSE:
                fragment = Fragment(labels.pop(), tuple(child_lists.pop()), site=sites.pop())
                child_lists[-1].append(fragment)
            case Kind.VARIABLE if source_head is None:
                add_variable(Variable(len(tails), names[payload]))
                tails.append(names[payload])
            case Kind.VARIABLE:
                target_label = names[payload]
            case Kind.REFERENCE:
                child = payload >> SEGMENT_BITS
                add_variable(Variable(child, target_label or tails[child], payload & SEGMENT_MASK))
                target_label = None
            case Kind.GAP:
                child_lists[-1].append(GAP)
            case Kind.HEAD:
                labels[0] = names[payload]
    return Side(labels[0], tuple(child_lists[0]))


def _format_side(side: Side, known_head: str | None, known_tails: Sequence[str]) -> str:
    """Return `side` in the native notation, omitting the labels `known_head` and `known_tails`."""

    def iterate_symbols(item: Leaf | Fragment) -> Iterator[Symbol]:
        match item:
            case str():
                yield Symbol(Kind.WORD, item)
            case Gap():
                yield Symbol(Kind.GAP)
            case Variable(child, label, segment):
                is_label_known = segment > 0 if known_head is None else label == known_tails[child]
                yield Symbol(Kind.VARIABLE, None if is_label_known else label, child, segment)
            case Side(label, children, is_tree=False):
                if label != known_head:
                    yield Symbol(Kind.HEAD, label)
                for subitem in children:
                    yield from iterate_symbols(subitem)
            case Fragment(label, children, site=site):
                if site is None:
                    yield Symbol(Kind.OPEN, label)
                else:
                    yield Symbol(Kind.SITE, label, site.child, obligatory=site.obligatory)
                for subitem in children:
                    yield from iterate_symbols(subitem)
                yield Symbol(Kind.CLOSE)

    return "".join(map(notation.format_symbol, iterate_symbols(side)))[1:]
