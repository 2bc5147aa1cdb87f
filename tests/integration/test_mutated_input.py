"""Valid trees and rules read back exactly, and after one mutation they read soundly or raise."""

import re

from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.corpus import parse_tree
from engine.grammar import parse_grammar

LABELS = st.sampled_from(["S", "NP", "VP", "N"])
WORDS = st.sampled_from(["a", "b", "é", "茶", "-", "x0"])


def format_node(label, children):
    return f"({label} {' '.join(children)})"


def build_nodes(children):
    return st.builds(format_node, LABELS, st.lists(children, min_size=1, max_size=3))


TREES = build_nodes(st.recursive(WORDS, build_nodes, max_leaves=8))


@st.composite
def generate_rules(draw):
    """Return a rule in the canonical notation, with its words and its permutation."""
    labels = draw(st.lists(LABELS, max_size=3))
    permutation = draw(st.permutations(range(len(labels))))
    source_words, target_words = (draw(st.lists(WORDS, min_size=1, max_size=2)) for _ in range(2))
    source = [*source_words, *(f"[{label}:{number}]" for number, label in enumerate(labels, 1))]
    target = [*(f"[{child + 1}]" for child in permutation), *target_words]
    source_text = format_node("S", source) if draw(st.booleans()) else f"S -> {' '.join(source)}"
    expected = tuple(source_words), tuple(target_words), tuple(permutation)
    return f"{source_text} ||| {' '.join(target)}", expected


def mutate(data, text, insertions):
    """Return `text` with one token deleted, or preceded or replaced by one of `insertions`."""
    tokens = re.findall(r"\[[^]]*\]|[()]|[^\s()]+|\s", text)
    index = data.draw(st.integers(0, len(tokens) - 1))
    deleted_count = data.draw(st.integers(0, 1))
    tokens[index : index + deleted_count] = [data.draw(st.sampled_from(["", *insertions]))]
    return "".join(tokens)


@given(TREES, st.data())
def test_a_tree_reads_back_and_a_mutated_one_is_valid_or_rejected(text, data):
    assert str(parse_tree(text)) == text
    mutated = mutate(data, text, ["(", ")", " ", "\n", " c ", "(X c)"])
    try:
        tree = parse_tree(mutated)
    except InputError as error:
        assert mutated != text and error.cause
        return
    assert tree.ends[0] == len(tree) > 1
    assert all(node < end <= len(tree) for node, end in enumerate(tree.ends))
    assert set(re.findall(r"[^\s()]+", mutated)) <= set(tree.labels)


@given(generate_rules(), st.data())
def test_a_rule_reads_back_and_a_mutated_one_is_valid_or_rejected(case, data):
    text, expected = case
    [rule] = parse_grammar(text)
    assert (rule.source.words, rule.target.words, rule.permutation) == expected
    assert str(rule) == text
    mutated = mutate(data, text, ["(", ")", " [1] ", " [N] ", " ||| ", " c ", ' "(" ', " [...] "])
    try:
        rules = list(parse_grammar(mutated, "espalier"))
    except InputError as error:
        assert mutated != text and error.line == 1
        return
    reread = parse_grammar("\n".join(map(str, rules)), "espalier")
    assert [rule.sides for rule in reread] == [rule.sides for rule in rules]
    assert all(sorted(rule.permutation) == list(range(rule.rank)) for rule in rules)
