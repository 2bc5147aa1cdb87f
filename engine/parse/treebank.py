"""A tree or a forest for a sentence, from a grammar that `engine.learn.pcfg` has learned.

In such a grammar a symbol is a label, `MARK`, and an annotation of its context. A symbol with an
empty label is not a node of the tree. A *class* of unknown words also starts with `MARK`.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from engine.core.errors import EspalierError, SearchTooLarge
from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.forest import Forest
from engine.forest.kbest import find_best_derivations
from engine.forest.rules import ScoredRules
from engine.grammar.categories import GLUE
from engine.grammar.derived import SOURCE
from engine.grammar.grammar import Grammar
from engine.grammar.weights import LOG_PROBABILITY
from engine.lm.scorer import Scorer
from engine.parse.chart_pruning import prune_chart
from engine.parse.failure import NoParse
from engine.parse.index import index_grammar
from engine.parse.sentences import Pruning, SentenceParser
from engine.parse.settings import Parsing, get_forest_threshold_error

MARK = "↑"
START = MARK
MAX_WORDS = 200
DEFAULT_FOREST_THRESHOLD = 6.0

_MARGINS = (10.0, 15.0)
"""Pruning thresholds, in natural logs. The second applies if there is no parse within the first."""
_MAX_FOREST_THRESHOLD = 50.0
"""A larger threshold would keep nothing more from a chart that `_MARGINS` have pruned."""
_WEIGHTS = {LOG_PROBABILITY: 1.0, "glue": -20.0}
_MAX_SUFFIX_LENGTH = 3


def generate_word_classes(word: str) -> Iterator[str]:
    """Yield the unknown-word classes of `word`, the most specific first.

    >>> print(*generate_word_classes("X-rayed"))
    ↑A-↑yed ↑A-↑ed ↑A-↑d ↑A-↑ ↑↑
    """
    features = {"A": word[0].isupper(), "0": any(map(str.isdigit, word)), "-": "-" in word}
    shape = "".join(name for name, is_present in features.items() if is_present)
    for length in range(min(_MAX_SUFFIX_LENGTH, len(word) - 1), -1, -1):
        yield f"{MARK}{shape or 'a'}{MARK}{word[len(word) - length :]}"
    yield MARK * 2


class TreeParser:
    def __init__(self, grammar: Grammar) -> None:
        if grammar.provenance.start[:1] != (START,):
            raise EspalierError("the grammar is not a PCFG that was learned for parsing")
        self.grammar, index = grammar, index_grammar(grammar, None)
        self._parser = SentenceParser(index, ScoredRules(grammar, _WEIGHTS, Scorer(None)))
        self._words = index.patterns.source_words
        self._parse_cached = lru_cache(maxsize=8)(self._parse_uncached)
        self._parse_forest_cached = lru_cache(maxsize=8)(self._parse_forest_uncached)

    def __reduce__(self) -> tuple[type, tuple[Grammar]]:
        return TreeParser, (self.grammar,)

    def parse(self, words: Sequence[str]) -> Tree:
        """Return the most probable tree of `words` or, failing that, the fewest glued subtrees."""
        return self._parse_cached(tuple(words))

    def parse_forest(
        self, words: Sequence[str], threshold: float = DEFAULT_FOREST_THRESHOLD
    ) -> ParseForest:
        """Return the forest of `words`, which always has the most probable tree.

        It keeps an edge if some tree with that edge is within `threshold`, a natural log, of the
        most probable tree.
        """
        if cause := get_forest_threshold_error(threshold):
            raise EspalierError(cause)
        return self._parse_forest_cached(tuple(words), min(threshold, _MAX_FOREST_THRESHOLD))

    def _parse_uncached(self, words: tuple[str, ...]) -> Tree:
        for margin in _MARGINS:
            with suppress(NoParse):
                return self._find_best_tree(words, margin, glue=False)
        return self._find_best_tree(words, _MARGINS[0], glue=True)

    def _parse_forest_uncached(self, words: tuple[str, ...], threshold: float) -> ParseForest:
        for margin in _MARGINS if threshold else ():
            with suppress(NoParse):
                chart = self._build_chart(words, Pruning(0, threshold, cell_margin=margin), False)
                return prune_chart(chart, words, threshold, _get_label)
        return ParseForest.from_tree(self.parse(words))

    def _build_chart(self, words: Sequence[str], pruning: Pruning, glue: bool) -> Forest:
        if len(words) > MAX_WORDS:
            raise SearchTooLarge(
                f"the parser accepts at most {MAX_WORDS} words, got {len(words)}; give a tree "
                "instead"
            )
        tokens = [self._get_token(word) for word in words]
        return self._parser.parse(tokens, Parsing(glue=glue, copy=False, span_limit=0), pruning)

    def _get_token(self, word: str) -> str:
        return next(
            token
            for token in (word, word.lower(), *generate_word_classes(word))
            if token in self._words
        )

    def _find_best_tree(self, words: Sequence[str], margin: float, glue: bool) -> Tree:
        chart = self._build_chart(words, Pruning(1, cell_margin=margin), glue)
        [best] = find_best_derivations(chart, 1)
        derived_tree = best.steps.derived(SOURCE).trim_to_words(
            lambda label: label == GLUE.source or label.startswith(MARK)
        )
        assert derived_tree
        original_words = iter(words)
        labels = [
            next(original_words) if derived_tree.is_word(node) else _get_label(label)
            for node, label in enumerate(derived_tree.labels)
        ]
        if glue:
            return Tree((_get_label(self.grammar[0].tails[0]), *labels[1:]), derived_tree.ends)
        return Tree(tuple(labels[1:]), tuple(end - 1 for end in derived_tree.ends[1:]))


def _get_label(symbol: str) -> str:
    return symbol.partition(MARK)[0]
