"""The schemes that split a rule into smaller ones. Every interface reads this registry."""

from dataclasses import dataclass
from enum import IntEnum

from engine.core.errors import EspalierError


class Strategy(IntEnum):
    """How a rule's children are grouped."""

    WHOLE = 0
    SOURCE_ORDER = 1
    TARGET_ORDER = 2
    BINARY_BLOCKS = 3  # or not at all, if some block has more than two parts
    BLOCKS = 4
    BLOCKS_IN_SOURCE_ORDER = 5
    BLOCKS_AT_LEAST_COST = 6


@dataclass(frozen=True)
class Scheme:
    name: str
    title: str
    summary: str
    strategy: Strategy
    shares_nodes: bool = True
    """Whether the edges of a matched tree share their virtual nodes."""
    normal_side: str | None = None
    """The side that the scheme converts to Chomsky normal form."""


SCHEMES = {
    scheme.name: scheme
    for scheme in (
        Scheme("none", "Whole rules", "Rules are not binarized.", Strategy.WHOLE),
        Scheme(
            "source",
            "Source-side",
            "Left to right in source order, with gaps in the target (Huang 2007).",
            Strategy.SOURCE_ORDER,
        ),
        Scheme(
            "synchronous",
            "Synchronous",
            "Without gaps; a non-binarizable rule is kept unchanged (Zhang, Huang, Gildea and "
            "Knight 2006).",
            Strategy.BINARY_BLOCKS,
        ),
        Scheme(
            "target",
            "Target-side",
            "Left to right in target order, with gaps in the source (Huang 2007).",
            Strategy.TARGET_ORDER,
        ),
        Scheme(
            "target-fly",
            "Target-side, on the fly",
            "Like target, but on trees each edge has its own virtual nodes.",
            Strategy.TARGET_ORDER,
            shares_nodes=False,
        ),
        Scheme(
            "factorize",
            "Factorized",
            "To the minimal rank that needs no gaps (Zhang and Gildea 2007).",
            Strategy.BLOCKS,
        ),
        Scheme(
            "optimal",
            "Optimal",
            "To rank 2 with the cheapest gaps (Huang, Zhang, Gildea and Knight 2009).",
            Strategy.BLOCKS_AT_LEAST_COST,
        ),
        Scheme(
            "cnf",
            "Source in CNF",
            "The source side in Chomsky normal form.",
            Strategy.BLOCKS_IN_SOURCE_ORDER,
            normal_side="source",
        ),
        Scheme(
            "cnf-target",
            "Target in CNF",
            "The target side in Chomsky normal form.",
            Strategy.BLOCKS_IN_SOURCE_ORDER,
            normal_side="target",
        ),
    )
}
FOR_GRAMMARS = tuple(name for name, scheme in SCHEMES.items() if scheme.shares_nodes)
FOR_DECODING = tuple(name for name, scheme in SCHEMES.items() if not scheme.normal_side)


def choose_scheme(name: str, allowed_names: tuple[str, ...]) -> Scheme:
    """Return the scheme called `name`, which must be one of `allowed_names`."""
    if name not in allowed_names:
        raise EspalierError(f"scheme must be one of {', '.join(allowed_names)}, got {name!r}")
    return SCHEMES[name]
