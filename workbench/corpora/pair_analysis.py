"""The rules and tiles that one method extracts from one sentence pair, and selections of them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from engine.corpus import SentencePair
from engine.corpus.links import Link
from engine.extract import GhkmSettings, Settings, rules_of
from engine.extract.methods import binarize_pair
from engine.extract.one_pair import Tiling
from engine.extract.origins import get_fragment_nodes
from engine.extract.reasons import explain
from engine.extract.spans import Span, compute_node_spans, find_blocking_link, project_span
from engine.grammar import Rule
from engine.grammar.kinds import RuleKind
from workbench.reporting.formatting import format_count

_MAX_LOOSE_BOXES = 50


class Focus(NamedTuple):
    """What a selection highlights. Spans, nodes and the link index the pair as it is stored."""

    text: str = ""
    rule: Rule | None = None
    source: Span = (0, 0)
    target: Span = (0, 0)
    nodes: Collection[int] = ()
    blocking_link: Link | None = None


class PairAnalysis:
    def __init__(self, pair: SentencePair, settings: Settings, inverted: bool) -> None:
        self._original_pair, self.settings, self.inverted = pair, settings, inverted
        is_syntactic = isinstance(settings, GhkmSettings)
        self.pair = binarize_pair(pair, getattr(settings, "tree_binarization", "none"))
        self.unusable_reason = pair.get_unusable_reason(is_syntactic)
        self.rules = rules_of(pair, settings, inverted)
        self.tiling = Tiling(self.pair) if is_syntactic and not self.unusable_reason else None
        self.spans = compute_node_spans(self.pair)

    @property
    def phrase_boxes(self) -> list[list[int]]:
        """The extents of the phrasal rules; if there are many, only those with aligned edges."""
        is_phrasal = self.rules.kinds & RuleKind.PHRASAL > 0
        boxes = np.unique(self.rules.extents[is_phrasal], axis=0)
        if len(boxes) > _MAX_LOOSE_BOXES:
            sources, targets = np.array(self.pair.links).T
            edges = np.isin(boxes[:, :2] - [0, 1], sources), np.isin(boxes[:, 2:] - [0, 1], targets)
            boxes = boxes[np.hstack(edges).all(axis=1)]
        return boxes.tolist()

    def compute_word_tiles(self) -> tuple[list[int | None], list[int | None]]:
        """Return, for each source word and each target word, the minimal rule that contains it."""
        source: list[int | None] = [None] * len(self.pair.source)
        target: list[int | None] = [None] * len(self.pair.target)
        for node, span in sorted(self.tiling.spans.items()) if self.tiling else ():
            for tiles, (start, end) in (source, self.spans[node]), (target, span):
                tiles[start:end] = [node] * (end - start)
        return source, target

    def describe_tiles(self, tiles: Collection[int]) -> Focus:
        assert self.tiling
        nodes = [node for node, owner in enumerate(self.tiling.owners) if owner in tiles]
        if not self.tiling.is_connected(tiles):
            return Focus(
                "Only tiles that are adjacent in the tree form a rule." * bool(tiles), nodes=nodes
            )
        rule, root = self.tiling.compose_rule(tiles), min(tiles)
        text = "A minimal rule. Ctrl-click a neighbouring tile to compose the two."
        if len(tiles) > 1:
            text = f"A composed rule, of {format_count(len(tiles), 'minimal rule')}."
        directed_rule = rule.inverse if self.inverted else rule
        return Focus(text, directed_rule, self.spans[root], self.tiling.spans[root], nodes)

    def describe_node(self, node: int) -> Focus:
        """Return the focus on the tile of `node`, with the reason if it is not a frontier node."""
        tree, span = self.pair.tree, self.spans[node]
        assert tree is not None
        if self.tiling is None:
            target = project_span(self.pair, span)
            return (
                self.describe_spans(span, target)
                if target
                else Focus("The span is unaligned.", source=span)
            )
        focus = self.describe_tiles([self.tiling.owners[node]])
        if node in self.tiling.spans or tree.is_word(node):
            return focus
        link, reason = None, "none of its words is aligned"
        if (target := project_span(self.pair, span)) and (
            link := find_blocking_link(self.pair, span, target)
        ):
            words = f"“{self.pair.source[link[0]]}” – “{self.pair.target[link[1]]}”"
            reason = f"the alignment point {words} enters its span from outside"
        elif target:
            return focus
        text = f"{tree.labels[node]} is not a frontier node: {reason}."
        return focus._replace(text=text, blocking_link=link)

    def describe_row(self, row: int) -> Focus:
        rule, root = self.rules[row], int(self.rules.tops[row])
        if self.tiling and self.pair.tree:
            nodes = get_fragment_nodes(rule.sides[self.inverted], self.pair.tree, root)
            return Focus("", rule, self.spans[root], self.tiling.spans[root], nodes)
        source_start, source_end, target_start, target_end = self.rules.extents[row].tolist()
        return Focus("", rule, (source_start, source_end), (target_start, target_end))

    def describe_names(self, names: Collection[str]) -> Focus:
        """Return the focus on the nodes labelled with `names`, and each side's first such word."""
        source, target = (
            next(((index, index + 1) for index, word in enumerate(words) if word in names), (0, 0))
            for words in (self.pair.source, self.pair.target)
        )
        labels = self.pair.tree.labels if self.pair.tree else ()
        return Focus(
            "", None, source, target, [index for index, name in enumerate(labels) if name in names]
        )

    def describe_spans(self, source: Span, target: Span) -> Focus:
        reason = explain(self._original_pair, source, target, self.settings, self.inverted)
        verdict = f"does not extract it ({reason.cause})" if reason.cause else "extracts it"
        text = f"{self.settings.title} {verdict}: {reason.text}" + "." * (not reason.rule)
        return Focus(text, reason.rule, source, target, blocking_link=reason.link)
