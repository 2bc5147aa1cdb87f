"""Suggesting rules for an unreachable translation, including rules with new source sides.

Each small source side of the input gets a placeholder rule, which the ordinary parser then matches
wherever it applies. A placeholder's target never occurs in a translation, so forced decoding can
only use it as a bridge.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from engine.corpus.parse_forest import ParseForest
from engine.corpus.tree import Tree
from engine.forest.constituents import Constituents
from engine.forest.forest import Forest
from engine.grammar import Edits, Rule, Side, Variable
from engine.grammar.categories import COPY, GLUE
from engine.grammar.rule import Fragment, Leaf
from engine.grammar.weights import FALLBACK_FEATURE
from engine.search import Decoder, Translator
from engine.search.translator import Input
from workbench.forced_decoding import (
    PLACEHOLDER_WORD,
    Gaps,
    build_unpruned_forest,
    estimate_links,
    find_gaps,
)

_MAX_PHRASE_LENGTH = 4
_MAX_WORDS_BESIDE_VARIABLE = 2
_MAX_EXPANDED_NODES = 4
_MAX_FRAGMENTS_PER_NODE = 12
_MAX_FRAGMENT_SIZE = 30
"""The maximum number of nodes and words in a fragment, whatever the depth or width of the tree."""


def suggest_rules(
    translator: Translator, source: Input, decoder: Decoder, forest: Forest, words: Sequence[str]
) -> Gaps | None:
    """Return rules that make `words` reachable, given the unpruned `forest` of `source`."""
    links = estimate_links(forest, words)
    if placeholders := _list_placeholder_rules(forest):
        source = translator.interpret_input(source)
        narrowed = translator.with_unbinarized_rules().narrowed(source)
        extended = narrowed.edited(Edits(added=tuple(placeholders)))
        forest = build_unpruned_forest(extended, source, decoder)
    return find_gaps(forest, words, links)


def _list_placeholder_rules(forest: Forest) -> list[Rule]:
    """Return the rules to add to the grammar of `forest`, for the same input.

    There are none if a new rule would need a choice among labels. For a parse forest, they are
    cut from its best tree.
    """
    shape, source = forest.rules.grammar.shape, forest.input
    if shape.target_labels or shape.has_gaps:
        return []
    if isinstance(source, Tree | ParseForest):
        tree = source if isinstance(source, Tree) else source.best_tree
        # A placeholder that matches a node turns off its fallback, so that must be explicit.
        rule_ids = dict.fromkeys(forest.edges.first_rules.array().tolist())
        rows = forest.rules.rows.array()
        added_rules = (forest.rules.get_rule(rule) for rule in rule_ids if rows[rule] < 0)
        fallback_rules = [rule for rule in added_rules if FALLBACK_FEATURE in rule.features]
        return [*map(_make_placeholder, dict.fromkeys(_iterate_fragments(tree))), *fallback_rules]
    if shape.has_syntax or len(labels := _collect_labels(source)) != 1:
        return []
    sides = _iterate_patterns(source.words, labels.pop(), shape.variables)
    return list(map(_make_placeholder, dict.fromkeys(sides)))


def _make_placeholder(source: Side) -> Rule:
    variables = (leaf for leaf in source.leaves if isinstance(leaf, Variable))
    return Rule(source, Side(source.label, (PLACEHOLDER_WORD, *variables)))


def _collect_labels(parsed: Constituents) -> set[str]:
    categories = {parsed.categories[index] for index in set(parsed.category_ids.tolist())} - {GLUE}
    return {category.source for category in categories - {COPY} or categories}


def _iterate_patterns(words: Sequence[str], label: str, has_variables: bool) -> Iterator[Side]:
    """Yield the short phrases of `words` and, if `has_variables`, those with adjacent variables."""
    first, second = Variable(0, label), Variable(1, label)
    for start in range(len(words)):
        for end in range(start + 1, min(start + _MAX_PHRASE_LENGTH, len(words)) + 1):
            phrase = tuple(words[start:end])
            if len(phrase) > 1:  # A one-word phrase would turn off the copying of that word.
                yield Side(label, phrase)
            if has_variables and len(phrase) <= _MAX_WORDS_BESIDE_VARIABLE:
                yield Side(label, (*phrase, first))
                yield Side(label, (first, *phrase))
            if has_variables and len(phrase) == 1:
                yield Side(label, (first, *phrase, second))


def _iterate_fragments(tree: Tree) -> Iterator[Side]:
    """Yield the smallest fragments at each node of `tree`, and each subtree of a few words."""
    for node in range(len(tree)):
        if tree.is_word(node):
            continue
        expansions = list(islice(_iterate_expansions(tree, node), _MAX_FRAGMENTS_PER_NODE))
        if len(tree.get_words(node)) <= _MAX_PHRASE_LENGTH:
            expansions.append(frozenset(range(node, tree.ends[node])))
        for nodes in expansions:
            size = sum(1 for parent in nodes for _ in tree.children(parent))
            if size <= _MAX_FRAGMENT_SIZE:
                yield _build_side(tree, node, nodes)


def _iterate_expansions(tree: Tree, root: int) -> Iterator[frozenset[int]]:
    """Yield the connected sets of nodes from `root`, in order of size.

    The nodes above a single word are expanded together, and count as one.
    """
    level = [frozenset([root])]
    for _ in range(_MAX_EXPANDED_NODES):
        yield from level
        level = list(
            dict.fromkeys(
                nodes.union(
                    range(child, tree.ends[child]) if len(tree.get_words(child)) == 1 else [child]
                )
                for nodes in level[:_MAX_FRAGMENTS_PER_NODE]
                for node in sorted(nodes)
                for child in tree.children(node)
                if child not in nodes and not tree.is_word(child)
            )
        )


def _build_side(tree: Tree, root: int, expanded_nodes: frozenset[int]) -> Side:
    variable_count = 0

    def build_child(node: int) -> Leaf | Fragment:
        nonlocal variable_count
        if tree.is_word(node):
            return tree.labels[node]
        if node in expanded_nodes:
            return Fragment(tree.labels[node], tuple(map(build_child, tree.children(node))))
        variable_count += 1
        return Variable(variable_count - 1, tree.labels[node])

    return Side(tree.labels[root], tuple(map(build_child, tree.children(root))), is_tree=True)
