"""The parser that is learned from trees, and corrections of its trees."""

import json
import math
import random
from collections import Counter

import nltk
import pytest

from engine.core.errors import EspalierError
from engine.corpus import parse_tree, read_trees, tree_editing
from engine.corpus.parseval import compute_parseval
from engine.learn import learn_pcfg
from engine.parse import chart_pruning
from engine.parse.treebank import TreeParser
from support.forest_problems import list_scored_trees

_PHRASES = {
    "S": ["NP VP", "NP VP PP", "VP"],
    "VP": ["V NP", "V NP PP", "V", "V NP PP PP", "VP PP"],
    "NP": ["N", "N", "D N", "D N", "NP PP", "D N N"],
    "PP": ["P NP"],
}


def generate_tree(rng, label="S", depth=0):
    if label not in _PHRASES:
        return nltk.Tree(label, [label.lower()])
    child_labels = rng.choice(_PHRASES[label][: 99 if depth < 3 else 1]).split()
    return nltk.Tree(
        label, [generate_tree(rng, child_label, depth + 1) for child_label in child_labels]
    )


def iterate_productions(tree, parent="top"):
    """Yield the productions of `tree`, parent-annotated and right-binarized (Markov order 1)."""
    head = nltk.Nonterminal(f"{tree.label()}^{parent}")
    if isinstance(tree[0], str):
        yield nltk.Production(head, tree[:])
        return
    children, original_head = [nltk.Nonterminal(f"{c.label()}^{tree.label()}") for c in tree], head
    for child in tree[:-2]:
        virtual_symbol = nltk.Nonterminal(f"{original_head}|{child.label()}")
        yield nltk.Production(head, [children.pop(0), virtual_symbol])
        head = virtual_symbol
    yield nltk.Production(head, children)
    for child in tree:
        yield from iterate_productions(child, tree.label())


def test_its_trees_are_as_likely_as_those_of_nltks_viterbi_parser():
    rng = random.Random(0)
    treebank = [generate_tree(rng) for _ in range(3000)]
    pcfg = nltk.induce_pcfg(
        nltk.Nonterminal("S^top"), [p for t in treebank for p in iterate_productions(t)]
    )
    probabilities = {(p.lhs(), p.rhs()): p.prob() for p in pcfg.productions()}
    parser, checked_count = (
        TreeParser(learn_pcfg(parse_tree(t.pformat(10**6)) for t in treebank)),
        0,
    )
    for words in sorted({tuple(tree.leaves()) for tree in treebank if len(tree.leaves()) <= 9}):
        [best], actual = nltk.ViterbiParser(pcfg).parse(words), parser.parse(words).to_nltk()
        likelihood = math.prod(probabilities[p.lhs(), p.rhs()] for p in iterate_productions(actual))
        assert likelihood == pytest.approx(best.prob(), rel=0.02)
        checked_count += 1
    assert checked_count > 60


def list_edges(tree, start=0):
    """Return each node of the NLTK `tree` as its label, its start, and its children."""
    edges, children = [], []
    for child in tree:
        if isinstance(child, str):
            return [(tree.label(), start, child)]
        edges += list_edges(child, start + sum(length for _, length in children))
        children.append((child.label(), len(child.leaves())))
    return [*edges, (tree.label(), start, tuple(children))]


def test_a_forest_has_the_edges_of_the_trees_within_its_threshold(monkeypatch):
    rng = random.Random(1)
    treebank = [generate_tree(rng) for _ in range(1500)]
    pcfg = nltk.induce_pcfg(
        nltk.Nonterminal("S^top"), [p for t in treebank for p in iterate_productions(t)]
    )
    log_probabilities = {(p.lhs(), p.rhs()): p.logprob() * math.log(2) for p in pcfg.productions()}
    parser = TreeParser(learn_pcfg(parse_tree(t.pformat(10**6)) for t in treebank))

    def restore_nodes(node):
        if isinstance(node, str):
            return [node]
        children = [restored for child in node for restored in restore_nodes(child)]
        return (
            children if "|" in node.label() else [nltk.Tree(node.label().split("^")[0], children)]
        )

    def collect_edges(forest):
        trees = (nltk.Tree.fromstring(text) for text, _ in list_scored_trees(forest))
        return {edge for tree in trees for edge in list_edges(tree)}

    for sentence in "n v n p n", "d n v d n p n p d n", "v n p n p n p n":
        words = sentence.split()
        scored_trees = [
            (sum(log_probabilities[p.lhs(), p.rhs()] for p in tree.productions()), tree)
            for tree in nltk.ChartParser(pcfg).parse(words)
        ]
        best_score, sizes = max(score for score, _ in scored_trees), set()
        for threshold in 0.3, 1.5, 3, math.inf:
            expected = {
                edge
                for score, tree in scored_trees
                if score >= best_score - threshold
                for edge in list_edges(*restore_nodes(tree))
            }
            assert collect_edges(parser.parse_forest(words, threshold)) == expected
            sizes.add(len(expected))
        assert len(sizes) > 1
        assert parser.parse_forest(words, 0).best_tree == parser.parse(words)
    monkeypatch.setattr(chart_pruning, "MAX_EDGES", 25)
    limited_forest = parser.parse_forest(words, 9)
    assert set(list_edges(parser.parse(words).to_nltk())) <= collect_edges(limited_forest)
    assert limited_forest.edge_count <= 25 < len(expected)


def test_any_words_get_a_tree():
    texts = ["(S (NP I) (VP ran))", "(S (NP the dog) (VP saw (NP me)))", "(X 好)"]
    parser = TreeParser(learn_pcfg([*map(parse_tree, texts), None]))
    for text in texts:
        assert str(parser.parse(parse_tree(text).words)) == text
    for words in ("me", "me", "the"), ("↑↑", "(", "Zebra-9"), ("S",):
        assert parser.parse(words).words == parser.parse_forest(words).words == words
    with pytest.raises(EspalierError, match="at most 200 words"):
        parser.parse(["I"] * 201)


def test_parsing_accuracy_on_europarl(shared):
    directory = shared / "data/europarl-en-de"
    parser = TreeParser(learn_pcfg(read_trees(directory / "train.en.tree.gz")))
    gold = list(filter(None, read_trees(directory / "test.en.tree.gz")))[:250]
    pairs = [(parser.parse(tree.words), tree) for tree in gold]

    def count_brackets(tree):
        tree = tree.to_nltk()
        for index, position in enumerate(tree.treepositions("leaves")):
            tree[position] = index
        inner_nodes = (node for node in tree.subtrees() if node is not tree and node.height() > 2)
        return Counter((node.label(), *node.leaves()) for node in inner_nodes)

    shared_brackets = sum(
        (count_brackets(actual) & count_brackets(expected)).total() for actual, expected in pairs
    )
    assert compute_parseval(pairs).match_count == shared_brackets
    assert compute_parseval(pairs).f1 > 78


def test_a_trained_project_takes_plain_text(espalier, chinese, write):
    files = [chinese / name for name in ("train.zh.trees", "train.en", "train.links")]
    espalier("train", "--source", files[0], "--target", files[1], "--align", files[2], "-o", "p")
    words = [" ".join(tree.words) for tree in read_trees(chinese / "test.zh.trees")]
    plain = write("plain", "\n".join([words[0], "", *words[1:]]))
    parsed = espalier("parse", plain, "--project", "p", "-o", "trees")
    assert "left without a tree (empty line): 2" in parsed.stderr
    direct = espalier("decode", plain, "--project", "p", "--format", "jsonl").stdout.splitlines()
    by_trees = espalier("decode", "trees", "--project", "p").stdout.splitlines()
    assert [json.loads(line)["translation"] for line in direct] == by_trees
    assert json.loads(direct[0])["derivation"][0]["rule"].startswith("(IP ")
    scored = espalier(
        "parse", chinese / "test.zh.trees", "--parser", files[0], "--save-parser", "g"
    )
    assert float(scored.stderr.split()[-1]) > 90
    assert espalier("parse", chinese / "test.zh.trees", "--parser", "g").stdout == scored.stdout
    rejected = espalier("parse", plain, "--parser", "p/grammar.compiled", fails=True)
    assert "grammar.compiled: the grammar is not a PCFG" in rejected.stderr


def test_corrections_keep_the_words():
    tree = parse_tree("(S (NP I) (VP (V saw) (NP (N men) (PP with it))))")
    assert (
        str(tree_editing.group_siblings(tree, 6, 4, "X"))
        == "(S (NP I) (VP (X (V saw) (NP (N men) (PP with it)))))"
    )
    assert (
        str(tree_editing.splice_out_node(tree, 6)) == "(S (NP I) (VP (V saw) (N men) (PP with it)))"
    )
    assert (
        str(tree_editing.move_subtree(tree, 9, 0))
        == "(S (NP I) (VP (V saw) (NP (N men))) (PP with it))"
    )
    assert (
        str(tree_editing.move_subtree(tree, 2, 3)) == "(S (VP I (V saw) (NP (N men) (PP with it))))"
    )
    edit_count = 0
    for first in range(len(tree)):
        for second in range(len(tree)):
            for operation in (
                tree_editing.move_subtree,
                lambda *nodes: tree_editing.group_siblings(*nodes, "X"),
            ):
                try:
                    changed = operation(tree, first, second)
                except EspalierError:
                    continue
                assert (changed.words, parse_tree(str(changed))) == (tree.words, changed)
                edit_count += 1
    assert edit_count > 40
