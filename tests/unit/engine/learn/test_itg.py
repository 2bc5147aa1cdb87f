"""The ITG's parser, pruning and training, against enumeration."""

import math
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
import pytest

from engine.corpus import Corpus, SentencePair
from engine.corpus.agreement import agreement
from engine.forest import em
from engine.forest.inside import Inside
from engine.learn.bitext import Bitext
from engine.learn.itg import ItgSettings, train_phrasal_itg, train_word_itg
from engine.learn.itg_parser import FIRST_LEAF, ItgParser
from engine.learn.itg_rules import list_leaves
from engine.learn.tic_tac_toe import TicTacToe
from engine.search import Parsing, Translator
from workbench.aligning import Learning, learn

UNPRUNED = ItgSettings(None, 2, pruning_thresholds=(0, 0))
SINGLE_THREAD = em.Running(1)


def generate_pairs(seed, count, max_length):
    rng = random.Random(seed)

    def generate_side(letters):
        return tuple(rng.choices(letters, k=rng.randint(1, max_length)))

    return [
        SentencePair(None, generate_side("uvwx"), (), generate_side("abcd")) for _ in range(count)
    ]


def enumerate_derivations(pair, is_leaf):
    """List the derivations of `pair` as rule lists. A cell with an empty side is one word."""

    @cache
    def derive_cell(s, t, u, v):
        size = t - s + v - u
        if size == 0 or (size > 1 and (s == t or u == v)):
            return []
        results = [[(pair.source[s:t], pair.target[u:v])]] * is_leaf(s, t, u, v)
        for i, j in product(range(s, t + 1), range(u, v + 1)):
            for rule, left, right in (
                ("straight", (s, i, u, j), (i, t, j, v)),
                ("inverted", (s, i, j, v), (i, t, u, j)),
            ):
                if (s, t, u, v) not in (left, right):
                    results += [
                        [rule, *a, *b] for a in derive_cell(*left) for b in derive_cell(*right)
                    ]
        return results

    return derive_cell(0, len(pair.source), 0, len(pair.target))


def enumerate_counts(pairs, leaf_tests, weights):
    counts, likelihood = Counter(), 0
    for pair, is_leaf in zip(pairs, leaf_tests, strict=True):
        results = [
            (d, math.exp(sum(map(weights.get, d)))) for d in enumerate_derivations(pair, is_leaf)
        ]
        likelihood += math.log(total := sum(weight for _, weight in results))
        for rules, weight in results:
            for rule in rules:
                counts[rule] += weight / total
    return counts, likelihood


def get_weight_names(itg):
    """Return the names of the weights of `itg`. Distinct counts keep the leaves in order."""
    falling = replace(itg, counts=np.arange(len(itg.counts), 0.0, -1))
    return ["straight", "inverted", *(leaf[:2] for leaf in list_leaves(falling))]


def check_counts(itg, pairs, leaf_tests):
    names = get_weight_names(itg)
    weights = np.log(np.random.default_rng(0).uniform(0.1, 1, len(names)))
    expected, likelihood = enumerate_counts(
        pairs, leaf_tests, dict(zip(names, weights, strict=True))
    )
    counts, actual_likelihood = em.compute_expected_counts(itg.parser, weights)
    assert actual_likelihood == pytest.approx(likelihood)
    assert counts == pytest.approx([expected[name] for name in names])
    assert counts[FIRST_LEAF:].sum() == pytest.approx(counts[:FIRST_LEAF].sum() + len(pairs))


@pytest.mark.parametrize("seed", range(4))
def test_a_word_itg_counts_as_enumeration_does(seed):
    pairs = generate_pairs(seed, 6, 3)
    tests = [lambda s, t, u, v: max(t - s, v - u) == 1] * len(pairs)
    check_counts(train_word_itg(pairs, UNPRUNED, SINGLE_THREAD), pairs, tests)


@pytest.mark.parametrize("seed", range(4))
def test_a_phrasal_itg_counts_as_enumeration_does(seed):
    def create_leaf_test(links):
        def is_leaf(s, t, u, v):
            incident_links = [
                (s <= i < t, u <= j < v) for i, j in links if s <= i < t or u <= j < v
            ]
            return incident_links in ([], [(True, True)])

        return is_leaf

    pairs = generate_pairs(seed, 6, 3)
    words = train_word_itg(pairs, UNPRUNED, SINGLE_THREAD)
    links = [
        alignment._replace(links=alignment.links[1:])
        for alignment in words.compute_alignments(SINGLE_THREAD)
    ]
    itg = train_phrasal_itg(words, links, None, SINGLE_THREAD)
    assert len(itg.phrase_cells)
    check_counts(itg, pairs, [create_leaf_test(alignment.links) for alignment in links])


@pytest.mark.parametrize(("length", "count"), list(enumerate((1, 2, 8, 40, 224, 1344), 1)))
def test_the_known_numbers_of_derivations(length, count):
    bitext = Bitext.from_pairs([SentencePair(None, ("u",) * length, (), ("a",) * length)])
    weights = np.append([0, 0], np.where(bitext.word_pairs.all(1), 0, -1e3))
    assert math.exp(
        Inside(ItgParser(bitext, (0, 0)).build_forest(0, weights)).total
    ) == pytest.approx(count)


def test_the_known_values_of_variational_weights():
    shares = em.compute_variational_weights(np.array([0.5, 1.5, 9.5, 0]), 0.5, 1)
    # psi(12) - psi(10) is 1/10 + 1/11.
    actual = np.exp(shares[:3]) * 9.504379 * math.exp(1 / 10 + 1 / 11)
    assert actual == pytest.approx([0.561459, 1.526205, 9.504379], abs=1e-6)
    assert em.compute_variational_weights(np.array([0.0, 3]), 1e-100, 2)[0] == pytest.approx(-1e100)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_agrees_with_the_direct_product(seed):
    def enumerate_unpruned(table):
        """Yield unpruned span pairs. `table` rows condition its columns; index 0 is NULL."""

        def compute_merit(s, t, u, v):
            inside = table[s + 1 : t + 1].sum(0)
            shares = np.where(
                [u < j <= v for j in range(len(inside))], table[0] + inside, table.sum(0) - inside
            )
            return np.prod(shares[1:] / table.sum(0)[1:])

        for span in combinations(range(len(table)), 2):
            figures_of_merit = {
                other: compute_merit(*span, *other)
                for other in combinations(range(len(table.T)), 2)
            }
            if (best := max(figures_of_merit.values())) >= 0.02:
                yield from (
                    (span, other)
                    for other, other_merit in figures_of_merit.items()
                    if other_merit >= best * 0.1
                )

    bitext = Bitext.from_pairs(pairs := generate_pairs(seed, 8, 6))
    pruner, pruned = TicTacToe(bitext), 0
    for index, pair in enumerate(pairs):
        word_pair_ids = bitext.word_pair_ids[index].reshape(len(pair.source) + 1, -1)
        back = {cell[::-1] for cell in enumerate_unpruned(bitext.backward[word_pair_ids].T)}
        pruner.prune(index, 0.02, 0.1)
        cells = list(product(*(combinations(range(n), 2) for n in word_pair_ids.shape)))
        actual = {(a, b) for a, b in cells if pruner.is_kept(*a, *b)}
        assert actual == set(enumerate_unpruned(bitext.forward[word_pair_ids])) & back
        pruned += len(cells) - len(actual)
    assert pruned


@pytest.fixture(scope="module")
def planted():
    """Return a corpus sampled from an ITG with 30 word pairs and one phrase pair."""
    rng = random.Random(1)

    def sample_pair(size):
        if size == 1:
            word = rng.randrange(31)
            if word == 30:
                return ["kick", "bucket"], ["die"], [(0, 0), (1, 0)]
            return [f"s{word}"], [f"t{word}"], [(0, 0)]
        (a, x, first), (b, y, second) = (
            sample_pair(left := rng.randrange(1, size)),
            sample_pair(size - left),
        )
        if rng.random() < 0.7:
            return a + b, x + y, first + [(i + len(a), j + len(x)) for i, j in second]
        return (
            a + b,
            y + x,
            [(i, j + len(y)) for i, j in first] + [(i + len(a), j) for i, j in second],
        )

    samples = (sample_pair(rng.randint(1, 6)) for _ in range(1200))
    return Corpus([SentencePair(None, tuple(t), links, tuple(s)) for s, t, links in samples])


def remove_links(corpus):
    return Corpus([replace(pair, links=()) for pair in corpus])


@pytest.mark.parametrize("estimator", ["em", "vb"])
def test_a_planted_itg_is_recovered(planted, estimator):
    iterations = []
    settings, running = Learning("itg", estimator=estimator), em.Running(watch=iterations.append)
    learned = learn(remove_links(planted), settings, running)
    actual = agreement(
        *([pair.alignment for pair in corpus] for corpus in (learned.corpus, planted))
    )
    # The remaining errors are in pairs with a repeated word, whose two links are ambiguous.
    assert actual.error_rate < 0.04
    for pair in learned.corpus:
        words = {(pair.source[i], pair.target[j]) for i, j in pair.links}
        assert all(s[1:] == t[1:] or (s in ("kick", "bucket") and t == "die") for s, t in words)
    assert "X -> kick bucket ||| die" in {
        f"{r.source_text} ||| {r.target_text}" for r in learned.phrase_table()
    }
    assert Translator(learned.itg_grammar()).translate("s3 kick bucket").text == "t3 die"
    translator = Translator(
        learned.itg_grammar(), weights={"itg": 1}, parsing=Parsing(glue=False, copy=False)
    )
    for index in range(5):
        forest = learned.itg.parser.build_forest(index, learned.itg.weights)
        best = translator.biparse(planted[index].source, planted[index].target).best.score
        assert best == pytest.approx(forest.best_scores.array()[forest.root], abs=1e-4)
    assert len(iterations) == 20


@pytest.mark.parametrize("seed", range(3))
def test_plain_em_never_loses_likelihood(seed):
    iterations = []
    running, settings = em.Running(1, watch=iterations.append), ItgSettings(None, 8)
    words = train_word_itg(generate_pairs(seed, 40, 6), settings, running)
    train_phrasal_itg(words, words.compute_alignments(SINGLE_THREAD), None, running)
    steps = [b.likelihood - a.likelihood for a, b in pairwise(iterations) if a.stage == b.stage]
    assert len(steps) == 14 and min(steps) > -1e-9 and max(steps) > 0


def test_results_depend_on_the_seed_and_not_the_job_count(planted):
    def learn_counts(seed, jobs):
        return learn(planted, Learning("word-itg", 2, seed=seed), em.Running(jobs)).itg.counts

    assert (learn_counts(1, 1) == learn_counts(1, 2)).all() and (
        learn_counts(1, 1) != learn_counts(2, 1)
    ).any()


def test_a_long_pair_keeps_its_initial_alignment_and_is_counted(planted):
    settings = Learning("word-itg", 1, max_length=6)
    learned, long = (
        learn(planted, settings),
        [n for n, p in enumerate(planted) if len(p.source) > 6],
    )
    assert long and all(learned.corpus[n] == planted[n] for n in long)
    assert learned.notes[0].startswith(
        f"{len(long)} pairs kept the initial alignment (over 6 words)"
    )
    assert all(learn(remove_links(planted), settings).corpus[n].links for n in long[:1])


def test_a_pair_that_cannot_be_pruned_is_skipped(planted):
    repetitive_pair = SentencePair(None, ("u",) * 60, [(0, 0)], ("a",) * 60)
    learned = learn(Corpus([*planted[:50], repetitive_pair]), Learning("word-itg", 1, 60))
    assert learned.corpus[50] == repetitive_pair and learned.itg.analyze_pair(50) is None
    assert learned.notes == ["1 pair kept the initial alignment (too many derivations): 51"]


def test_pair_analysis_agrees_with_the_alignment(planted):
    learned = learn(planted, Learning("word-itg", 3))
    for index in range(30):
        analysis = learned.itg.analyze_pair(index)
        leaves = [node.cell for node in analysis.tree if node.kind == "leaf"]
        assert len(analysis.tree) == 2 * len(leaves) - 1
        assert {(s, u) for s, t, u, v in leaves if s < t and u < v} == {
            *learned.corpus[index].links
        }
        assert max(analysis.posteriors.sum(0).max(), analysis.posteriors.sum(1).max()) < 1 + 1e-9
