"""A probabilistic context-free grammar from a treebank (Klein and Manning 2003).

Each node is annotated with its parent's label. Wide nodes are right-binarized, and an intermediate
node records only the preceding child (first-order horizontal Markovization). A rare word is
smoothed with the tags of its word class.

A rule's probability is stored multiplied by its head's prior and divided by its children's. That
preserves the ranking of trees, and makes items with different labels comparable within a cell
(Goodman 1997).
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from engine.core.errors import EspalierError
from engine.core.ragged import Ragged
from engine.core.vocabulary import Vocabulary
from engine.corpus.tree import Tree
from engine.grammar.grammar import Grammar, RuleColumns
from engine.grammar.packing import KIND_BITS, SEGMENT_BITS
from engine.grammar.provenance import Provenance
from engine.grammar.symbols import Kind
from engine.grammar.weights import LOG_PROBABILITY
from engine.parse.treebank import MARK, START, generate_word_classes

type IntArray = NDArray[np.int64]
type FloatArray = NDArray[np.float64]
LexicalEntries = tuple[IntArray, IntArray, FloatArray]
"""Parallel arrays of words or word classes, tags, and ln p(tag | word)."""

_MAX_RARE_COUNT = 3
"""Words with at most this count are used to model unseen words."""
_MIN_CLASS_SIZE = 10
_CLASS_PSEUDOCOUNT, _LABEL_PSEUDOCOUNT = 0.3, 2.0
"""The smoothing weights of a word's class, and of its tags without parent annotation."""
_MIN_TAG_RATIO = 2e-4
"""A tag is dropped if its probability is below this fraction of that of the word's best tag."""
_WORD_BATCH_SIZE = 4096


def learn_pcfg(trees: Iterable[Tree | None]) -> Grammar:
    """Estimate a grammar for `engine.parse.treebank.TreeParser` from `trees`.

    The grammar's first rule has the most frequent root.
    """
    if not (usable_trees := [tree for tree in trees if tree]):
        raise EspalierError("there are no trees to learn a parser from")
    treebank = _Treebank(usable_trees)
    heads, left_children, right_children = treebank.get_productions()
    words, tags = treebank.get_tagged_words()
    log_priors = np.log(np.bincount(np.append(heads, tags)).clip(1) / len(words))

    symbol_count = len(treebank.vocabulary) + 1
    (heads, left_children, right_children), counts = _count_distinct_rows(
        (heads, left_children, right_children + 1), symbol_count
    )
    order = np.lexsort((-counts, heads != treebank.vocabulary[START]))
    heads, left_children, right_children = (
        heads[order],
        left_children[order],
        right_children[order] - 1,
    )
    scores = np.log(counts[order] / len(words)) - log_priors[left_children]
    scores -= np.where(right_children < 0, 0, log_priors[right_children])

    words, tags, lexical_scores = map(
        np.concatenate, zip(*_estimate_lexicon(treebank.vocabulary, words, tags), strict=True)
    )
    sources = np.block(
        [
            [
                _pack_tokens(left_children, Kind.VARIABLE),
                _pack_tokens(right_children, Kind.VARIABLE),
                _pack_tokens(heads, Kind.HEAD),
            ],
            [
                _pack_tokens(words, Kind.WORD),
                np.full((len(words), 1), -1),
                _pack_tokens(tags, Kind.HEAD),
            ],
        ]
    )
    return _assemble_grammar(
        treebank.vocabulary.strings, sources, np.append(scores, lexical_scores)
    )


class _Treebank:
    """All nodes and words in flat arrays. Node 0 is an artificial parent of every root."""

    def __init__(self, trees: list[Tree]) -> None:
        self.vocabulary = Vocabulary([""])
        labels = self.vocabulary.encode_rows([[""], *(tree.labels for tree in trees)])
        ends = np.fromiter(chain([len(labels.values)], *(tree.ends for tree in trees)), np.int64)
        self._labels, self._ends = (
            labels.values.astype(np.int64),
            ends + labels.starts[labels.row_indices],
        )
        nodes = np.arange(len(ends))
        depths = nodes - np.bincount(self._ends).cumsum()[:-1]
        by_depth = np.sort(depths << 32 | nodes)
        self._parents = by_depth[by_depth.searchsorted((depths - 1) << 32 | nodes) - 1] & 0xFFFFFFFF
        self._parents[0] = 0
        self._is_first = (self._parents == nodes - 1) | (self._parents == 0)
        self._is_last = (self._ends == self._ends[self._parents]) | (self._parents == 0)
        self._is_word = self._ends == nodes + 1
        self._is_tagged = self._is_word & self._is_first & self._is_last
        # A word that has siblings gets a new preterminal with an empty label.
        self._node_labels = np.where(self._is_word, 0, self._labels)
        self._symbols = self._intern_symbols(
            f"{{}}{MARK}{{}}", self._node_labels, self._labels[self._parents]
        )
        self._symbols[0] = self.vocabulary[START]
        self._symbols[self._is_tagged] = self._symbols[self._parents[self._is_tagged]]

    def get_tagged_words(self) -> tuple[IntArray, IntArray]:
        return self._labels[self._is_word], self._symbols[self._is_word]

    def get_productions(self) -> tuple[IntArray, IntArray, IntArray]:
        """Return the head and the two children of each rule occurrence. The second may be -1."""
        symbols, parent_symbols = self._symbols, self._symbols[self._parents]
        only_children = np.flatnonzero(self._is_first & self._is_last & ~self._is_word)[1:]
        left_siblings = np.flatnonzero(~self._is_last)
        right_siblings = self._ends[left_siblings]
        remainder_symbols = parent_symbols.copy()
        remainder_symbols[right_siblings] = self._intern_symbols(
            f"{MARK}{{}}{MARK}{{}}",
            parent_symbols[right_siblings],
            self._node_labels[left_siblings],
        )
        second_children = np.where(
            self._is_last[right_siblings],
            symbols[right_siblings],
            remainder_symbols[right_siblings],
        )
        return (
            np.append(parent_symbols[only_children], remainder_symbols[left_siblings]),
            np.append(symbols[only_children], symbols[left_siblings]),
            np.append(np.full(len(only_children), -1), second_children),
        )

    def _intern_symbols(self, template: str, first_ids: IntArray, second_ids: IntArray) -> IntArray:
        """Return the symbol ID of `template` filled with each pair of `first_ids` and
        `second_ids`.
        """
        keys, key_indices = np.unique(first_ids << 32 | second_ids, return_inverse=True)
        strings = self.vocabulary.strings
        texts = [
            template.format(strings[key >> 32], strings[key & 0xFFFFFFFF]) for key in keys.tolist()
        ]
        return np.array([self.vocabulary[text] for text in texts], np.int64)[key_indices]


def _count_distinct_rows(
    columns: tuple[IntArray, ...], size: int
) -> tuple[tuple[IntArray, ...], IntArray]:
    shape = (size,) * len(columns)
    keys, counts = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
    return np.unravel_index(keys, shape), counts


def _estimate_lexicon(
    vocabulary: Vocabulary, words: IntArray, tags: IntArray
) -> Iterator[LexicalEntries]:
    """Yield smoothed entries for the word classes, then for batches of the distinct `words`."""
    tag_ids, tags = np.unique(tags, return_inverse=True)
    word_ids, words = np.unique(words, return_inverse=True)
    word_counts, tag_counts = np.bincount(words), np.bincount(tags)
    labels = np.array([vocabulary.strings[tag].partition(MARK)[0] for tag in tag_ids.tolist()])
    # Distributes a tag's count over the tags with the same label, in proportion to their counts.
    tag_spread = (labels[:, None] == labels) * tag_counts.astype(float)
    tag_spread /= tag_spread.sum(1, keepdims=True)

    backoff_chains = [
        list(generate_word_classes(vocabulary.strings[word])) for word in word_ids.tolist()
    ]
    rare_positions = np.flatnonzero(
        word_counts[words] <= max(_MAX_RARE_COUNT, int(word_counts.min()))
    )
    class_sizes = Counter(
        name for word in words[rare_positions].tolist() for name in backoff_chains[word]
    )
    classes = Vocabulary(
        class_name
        for class_name in class_sizes
        if class_sizes[class_name] >= min(_MIN_CLASS_SIZE, len(rare_positions))
    )
    class_tag_counts = np.zeros((len(classes), len(tag_ids)))
    for word, tag in zip(
        words[rare_positions].tolist(), tags[rare_positions].tolist(), strict=True
    ):
        class_tag_counts[
            [classes[name] for name in backoff_chains[word] if name in classes], tag
        ] += 1
    class_by_word = np.array(
        [
            next(classes[class_name] for class_name in backoff_chain if class_name in classes)
            for backoff_chain in backoff_chains
        ]
    )

    def build_entries(
        token_ids: IntArray, counts: FloatArray, pseudocounts: FloatArray | float
    ) -> LexicalEntries:
        by_label = (counts + pseudocounts) @ tag_spread
        smoothed = counts + _LABEL_PSEUDOCOUNT * by_label / by_label.sum(1, keepdims=True)
        smoothed /= smoothed.sum(1, keepdims=True)
        rows, columns = np.nonzero(smoothed >= _MIN_TAG_RATIO * smoothed.max(1, keepdims=True))
        return token_ids[rows], tag_ids[columns], np.log(smoothed[rows, columns])

    yield build_entries(
        np.array([vocabulary[name] for name in classes.strings]), class_tag_counts, 0
    )
    class_tag_counts *= _CLASS_PSEUDOCOUNT / class_tag_counts.sum(1, keepdims=True)
    for start in range(0, len(word_ids), _WORD_BATCH_SIZE):
        batch = slice(start, start + _WORD_BATCH_SIZE)
        counts = np.zeros((len(word_ids[batch]), len(tag_ids)))
        in_batch = (words >= batch.start) & (words < batch.stop)
        np.add.at(counts, (words[in_batch] - start, tags[in_batch]), 1)
        yield build_entries(word_ids[batch], counts, class_tag_counts[class_by_word[batch]])


def _pack_tokens(symbol_ids: IntArray, kind: Kind) -> IntArray:
    return np.where(symbol_ids < 0, -1, symbol_ids << KIND_BITS | kind)[:, None]


def _assemble_grammar(token_texts: list[str], sources: IntArray, scores: FloatArray) -> Grammar:
    """Return a grammar with one rule per row of `sources` and entry of `scores`.

    A row is one or two tokens and a head. Each rule's target copies its source.
    """
    references = np.arange(2) << SEGMENT_BITS << KIND_BITS | Kind.REFERENCE
    leaves = sources[:, :2]
    targets = np.where(leaves % (1 << KIND_BITS) == Kind.VARIABLE, references, leaves)
    sides = [Ragged.from_matrix(column.astype(np.int32)) for column in (sources, targets)]
    source, target = (column.where(column.values >= 0) for column in sides)
    feature_ids = Ragged.from_matrix(np.zeros((len(scores), 1), np.int32))
    values = Ragged.from_matrix(scores[:, None])
    empty_rows, no_counts = (
        column.where(np.zeros(len(scores), bool)) for column in (feature_ids, values)
    )
    columns = RuleColumns(target, feature_ids, values, no_counts, empty_rows, empty_rows)
    provenance = Provenance(start=(START,))
    return Grammar.assemble(
        token_texts, [LOG_PROBABILITY], source, feature_ids.starts, columns, provenance
    )
