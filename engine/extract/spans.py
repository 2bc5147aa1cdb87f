"""Spans of a sentence pair, and their consistency with its alignment."""

from engine.corpus.links import Link
from engine.corpus.pairs import SentencePair
from engine.corpus.tree import Tree

Span = tuple[int, int]
"""The position of the first word, and the position after the last."""


def project_span(pair: SentencePair, source: Span) -> Span | None:
    """Return the smallest target span with all words aligned to `source`, or None if unaligned."""
    aligned_positions = [j for i, j in pair.links if source[0] <= i < source[1]]
    return (min(aligned_positions), max(aligned_positions) + 1) if aligned_positions else None


def find_blocking_link(pair: SentencePair, source: Span, target: Span) -> Link | None:
    """Return the first link of `pair` with exactly one end inside `source` and `target`, or
    None.
    """
    (source_start, source_end), (target_start, target_end) = source, target
    return next(
        (
            link
            for link in pair.links
            if (source_start <= link[0] < source_end) != (target_start <= link[1] < target_end)
        ),
        None,
    )


def compute_node_spans(pair: SentencePair) -> list[Span]:
    return [] if pair.tree is None else compute_tree_spans(pair.tree)


def compute_tree_spans(tree: Tree) -> list[Span]:
    """Return the span of the words under each address of `tree`."""
    word_offsets = [0]
    for node in range(len(tree)):
        word_offsets.append(word_offsets[-1] + tree.is_word(node))
    return [(word_offsets[node], word_offsets[end]) for node, end in enumerate(tree.ends)]
