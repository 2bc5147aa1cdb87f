"""EM binarization, re-alignment and word alignment."""

import math
import random
from collections import Counter
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from engine.corpus import Corpus, SentencePair, parse_tree, read_corpus
from engine.corpus.agreement import agreement
from engine.extract import GhkmSettings, extract_rules
from engine.extract.bar_forest import BarForestBuilder
from engine.extract.em_trees import learn_trees
from engine.extract.encoding import encode_corpus
from engine.extract.one_pair import minimal_rules
from engine.forest import em
from engine.forest.inside import Inside
from engine.grammar import Fragment, Variable, read_grammar, write_grammar
from engine.learn.realignment import Realigner, realign
from engine.learn.words import MODELS
from engine.search import Translator
from support.oracles import format_tree, generate_tree, list_leaves
from workbench.aligning import Learning, learn
from workbench.project import read_project

SINGLE_PROCESS = em.Running(1)


@pytest.fixture(scope="module")
def everyday(chinese):
    return read_corpus(*(chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links")))


def make_flat_pair(width, order=None):
    tree = parse_tree(f"(S {' '.join(f'(T{n} w{n})' for n in range(width))})")
    order = order or range(width)
    return SentencePair(tree, tuple(f"v{n}" for n in order), [(n, j) for j, n in enumerate(order)])


def generate_corpus(seed, count, depth):
    rng, pairs = random.Random(seed), []
    while len(pairs) < count:
        tree = generate_tree(rng, depth, 4)
        if not isinstance(tree, str) and (length := len(list_leaves(tree))) <= 6:
            target = tuple(rng.choices("uv", k=rng.randint(1, length + 1)))
            links = [(i, min(i, len(target) - 1)) for i in range(length) if rng.random() < 0.7]
            pairs.append(SentencePair(parse_tree(format_tree(tree)), target, links or [(0, 0)]))
    return pairs


def get_non_bar_labels(tree):
    return [label for label in tree.labels if not label.endswith("'")]


def is_likelihood_monotonic(iterations):
    return all(b.likelihood >= a.likelihood - 1e-9 for a, b in pairwise(iterations))


@pytest.mark.parametrize("width", range(2, 8))
def test_parallel_binarization_packs_a_power_of_two_of_trees(width):
    forest = BarForestBuilder(encode_corpus([make_flat_pair(width)], True)).build_forest(0)
    assert math.exp(Inside(forest).total) == pytest.approx(2 ** (width - 2))


def test_a_node_stays_flat_if_no_bar_could_give_a_rule():
    pair = make_flat_pair(4, (1, 3, 0, 2))
    assert learn_trees([pair]).trees == [pair.tree]


def test_em_binarization_is_em_over_the_listed_trees():
    def enumerate_trees(items):
        if len(items) == 2:
            return [" ".join(items)]
        left_branching = [f"(S' {subtree}) {items[-1]}" for subtree in enumerate_trees(items[:-1])]
        return left_branching + [
            f"{items[0]} (S' {subtree})" for subtree in enumerate_trees(items[1:])
        ]

    def enumerate_pair_derivations(pair):
        for text in enumerate_trees([f"(T{n} w{n})" for n in range(len(pair.source))]):
            results = minimal_rules(replace(pair, tree=parse_tree(f"(S {text})")))
            yield [(entry.rule.source.label, str(entry.rule)) for entry in results.values()]

    pairs, iterations = (
        [
            make_flat_pair(3),
            make_flat_pair(4),
            make_flat_pair(4),
            make_flat_pair(5),
            make_flat_pair(4, (3, 2, 1, 0)),
        ],
        [],
    )
    learn_trees(pairs, 3, running=em.Running(1, watch=iterations.append))
    weights, expected = {}, []
    for _ in range(4):
        counts, roots, likelihood = Counter(), Counter(), 0
        for pair in pairs:
            results = [
                (d, math.prod(weights.get(r, 1) for r in d))
                for d in enumerate_pair_derivations(pair)
            ]
            likelihood += math.log(total := sum(weight for _, weight in results))
            for rule, weight in ((rule, weight) for d, weight in results for rule in d):
                counts[rule] += weight / total
                roots[rule[0]] += weight / total
        weights = {rule: count / roots[rule[0]] for rule, count in counts.items()}
        expected.append(likelihood)
    assert [entry.likelihood for entry in iterations] == pytest.approx(expected[1:])


@pytest.mark.parametrize("seed", range(4))
def test_removing_the_bars_restores_each_tree(seed):
    pairs, iterations = generate_corpus(seed, 60, 3), []
    learned = learn_trees(pairs, running=em.Running(1, watch=iterations.append))
    assert is_likelihood_monotonic(iterations) and learned.trees != [pair.tree for pair in pairs]
    for index, (pair, tree) in enumerate(zip(pairs, learned.trees, strict=True)):
        assert get_non_bar_labels(tree) == list(pair.tree.labels) and tree.words == pair.source
        assert len(minimal_rules(replace(pair, tree=tree))) >= len(minimal_rules(pair))
        chosen = [part for part in learned.get_packed_parts(index).values() if part.is_chosen]
        assert len(chosen) == len(tree) - len(tree.words)


@pytest.mark.parametrize(("order", "side"), [((2, 0, 1), "left"), ((1, 2, 0), "right")])
def test_the_alignment_determines_the_binarization_direction(order, side):
    learned = learn_trees([make_flat_pair(3, order)] * 2 + [replace(make_flat_pair(3), links=())])
    assert learned.splits == {("S",): side} and learned.trees[2] == learned.trees[0]


@pytest.mark.parametrize("dialect", ["espalier", "compiled"])
def test_a_grammar_keeps_its_learned_binarization_for_the_input(tmp_path, dialect):
    pair = make_flat_pair(3, (2, 0, 1))
    grammar = extract_rules(Corpus([pair]), GhkmSettings(1, "em"))
    write_grammar(grammar, tmp_path / "rules", dialect)
    assert Translator(read_grammar(tmp_path / "rules")).translate(pair.tree).text == "v2 v0 v1"


def test_rules_from_saved_em_trees_fit_plain_input():
    pair = make_flat_pair(3, (2, 0, 1))
    grammar = extract_rules(learn(Corpus([pair]), Learning("binarize")).corpus)
    assert Translator(grammar).translate(pair.tree).text == "v2 v0 v1"


def enumerate_derivations(pair, rules):
    """Return every derivation of `pair`, each as a list of indices into `rules`."""
    tree = pair.tree

    def match_variables(item, node):
        if isinstance(item, str):
            return [] if tree.is_word(node) and tree.labels[node] == item else None
        if tree.is_word(node) or tree.labels[node] != item.label:
            return None
        if isinstance(item, Variable):
            return [node]
        children = list(tree.children(node))
        child_results = [
            match_variables(*element) for element in zip(item.children, children, strict=False)
        ]
        is_match = len(children) == len(item.children) and None not in child_results
        return (
            [element for matched_nodes in child_results for element in matched_nodes]
            if is_match
            else None
        )

    def derive_node(node):
        for rule_index, rule in enumerate(rules):
            if (nodes := match_variables(rule.source, node)) is not None:
                for child_results in product(*(list(derive_node(element)) for element in nodes)):
                    parts = (
                        child_results[n.child][0] if isinstance(n, Variable) else (n,)
                        for n in rule.target.leaves
                    )
                    words = tuple(word for part in parts for word in part)
                    if len(words) <= len(pair.target):
                        yield (
                            words,
                            [
                                rule_index,
                                *(n for _, rule_indices in child_results for n in rule_indices),
                            ],
                        )

    return [rule_indices for words, rule_indices in derive_node(0) if words == pair.target]


def count_fragment_nodes(item):
    return 1 + sum(map(count_fragment_nodes, item.children)) if isinstance(item, Fragment) else 0


@pytest.mark.parametrize("seed", range(4))
def test_realignment_counts_as_enumeration_does(seed):
    pairs = generate_corpus(seed, 80, 2)
    realigner = Realigner(pairs, pairs, SINGLE_PROCESS)
    rules = [realigner.grammar[row] for row in realigner.forests.keys.tolist()]
    weights = np.random.default_rng(seed).uniform(0.1, 1, len(rules))
    expected, likelihood, alternative_count = np.zeros(len(rules)), 0, 0
    for pair in pairs:
        derivations = enumerate_derivations(pair, rules)
        minimal_derivation = sorted(str(entry.rule) for entry in minimal_rules(pair).values())
        assert minimal_derivation in [
            sorted(f"{rules[n].source_text} ||| {rules[n].target_text}" for n in d)
            for d in derivations
        ]
        assert {realigner.sizes[d].sum() for d in derivations} == {
            len(pair.tree) - len(pair.source)
        }
        likelihood += math.log(total := sum(weights[d].prod() for d in derivations))
        alternative_count += len(derivations) - 1
        for rule_indices in derivations:
            np.add.at(expected, rule_indices, weights[rule_indices].prod() / total)
    counts, actual_likelihood = em.compute_expected_counts(realigner.forests, np.log(weights))
    assert (
        alternative_count
        and actual_likelihood == pytest.approx(likelihood)
        and counts == pytest.approx(expected)
    )
    assert realigner.sizes.tolist() == [count_fragment_nodes(rule.source) for rule in rules]


def test_plain_realignment_never_decreases_likelihood():
    pairs, iterations = generate_corpus(0, 80, 3), []
    realign(pairs, pairs, 8, False, em.Running(1, watch=iterations.append))
    assert (
        is_likelihood_monotonic(iterations) and iterations[-1].likelihood > iterations[0].likelihood
    )


def test_realignment_corrects_spurious_links(everyday):
    pairs = [
        p.toggled((0, len(p.target) - 2)) if n % 10 == 0 else p for n, p in enumerate(everyday)
    ]
    gold = [pair.alignment for pair in everyday]
    after = learn(Corpus(pairs), Learning("realign")).corpus
    errors = [
        agreement([p.alignment for p in corpus], gold).error_rate for corpus in (pairs, after)
    ]
    assert errors[1] < errors[0] / 2


@pytest.mark.parametrize("model", MODELS)
def test_each_model_recovers_most_of_the_alignment(everyday, model):
    empty = SentencePair(None, (), (), ("NULL",))
    unaligned = Corpus([*(replace(pair, links=()) for pair in everyday), empty])
    *aligned, last = learn(unaligned, Learning(model=model)).corpus
    assert (
        agreement(*([p.alignment for p in corpus] for corpus in (aligned, everyday))).error_rate
        < 0.3
    )
    assert last == empty


def test_symmetrizations_nest(everyday):
    names = "intersection", "grow-diag", "grow-diag-final-and", "union"
    corpora = [learn(everyday, Learning(model="hmm", symmetrization=name)).corpus for name in names]
    links = [
        {(n, link) for n, pair in enumerate(corpus) for link in pair.links} for corpus in corpora
    ]
    assert links[0] < links[1] <= links[2] <= links[3]


@pytest.mark.parametrize("method", ["words", "itg", "realign"])
def test_alignments_run_from_the_source_when_the_target_has_the_trees(
    espalier, chinese, tmp_path, method
):
    sides = "--source", chinese / "train.en", "--target", chinese / "train.zh.trees"
    initial_alignment = "--align", chinese / "train.links", "--reverse-links"
    stderr = espalier("align", method, *sides, *initial_alignment, "-o", "links").stderr
    assert "log likelihood" in stderr and "agreement with the initial alignment" in stderr
    report = espalier("aer", "links", chinese / "train.links", "--json").stdout
    assert float(report.split('"aer": ')[1].split(",")[0]) < 0.3


def test_the_same_seed_gives_the_same_alignment_for_any_job_count(espalier, chinese):
    sides = "--source", chinese / "train.zh.trees", "--target", chinese / "train.en"
    outputs = [espalier("align", *sides, "--seed", 3, "--jobs", jobs).stdout for jobs in (1, 2)]
    assert outputs[0] == outputs[1] and outputs[0].count("\n") == 600


def test_two_text_files_are_enough_to_train(espalier, everyday, write, tmp_path):
    source = write("zh", "".join(" ".join(pair.source) + "\n" for pair in everyday))
    target = write("en", "".join(" ".join(pair.target) + "\n" for pair in everyday))
    assert "aligned" in espalier("train", "--source", source, "--target", target, "-o", "m").stderr
    assert read_project(tmp_path / "m").corpus.read().has_links
    assert (
        espalier("decode", "-", "--project", "m", stdin="我 喝 茶 。").stdout == "i drink tea .\n"
    )
    stderr = espalier("extract", "hiero", "--source", source, "--target", target, fails=True).stderr
    assert "espalier align" in stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("realign", "both trees and word links"),
        ("words --grammar g", "require the method word-itg or itg"),
        ("itg --prior 0", "prior must be between"),
        ("itg --max-length 500", "between 1 and 60"),
        ("itg --max-length 1", "no pair has"),
    ],
)
def test_align_reports_invalid_arguments(espalier, chinese, arguments, cause):
    sides = "--source", chinese / "train.zh.trees", "--target", chinese / "train.en"
    assert cause in espalier("align", *arguments.split(), *sides, fails=True).stderr


def test_align_compares_the_priors(espalier, chinese, tmp_path):
    sides = "--source", chinese / "train.zh.trees", "--target", chinese / "train.en"
    options = "--rounds", 2, "--compare-priors", "--phrase-table", "table"
    rows = espalier("align", "itg", *sides, *options).stderr.splitlines()[-5:]
    assert [row.split()[0] for row in rows] == ["none", "1", "0.01", "0.0001", "1e-09"]
    assert rows[-1].split()[1] == f"{len(read_grammar(tmp_path / 'table')):,}"
