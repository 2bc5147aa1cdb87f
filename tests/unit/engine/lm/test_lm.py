import gzip
import itertools
import math
import random

import numpy as np
import pytest

from engine.core.errors import EspalierError, InputError
from engine.grammar import parse_grammar
from engine.lm import estimate, read_language_model, write_arpa
from engine.lm.kneser_ney import FALLBACK_DISCOUNTS, _estimate_discounts
from engine.lm.scorer import Scorer
from engine.search import Translator
from support import oracles
from support.paths import STORED


def estimate_model(sentences, order, directory):
    write_arpa(estimate(sentences, order), directory / "lm.arpa")
    return read_language_model(directory / "lm.arpa")


def generate_sentences(seed, count):
    rng = random.Random(seed)
    return [rng.choices("abcdef", [9, 5, 3, 2, 1, 1], k=rng.randint(1, 7)) for _ in range(count)]


@pytest.mark.parametrize("order", range(2, 7))
def test_estimates_follow_the_formula(tmp_path, monkeypatch, order):
    monkeypatch.setattr("engine.lm.kneser_ney._estimate_discounts", lambda counts: None)
    text = generate_sentences(order, 30)
    model, oracle = (
        estimate_model(text, order, tmp_path),
        oracles.estimate_kneser_ney(text, order, FALLBACK_DISCOUNTS),
    )
    for sentence in [*text[:5], *generate_sentences(0, 10), ["a", "unknown", "b"]]:
        words = ("<s>", *sentence, "</s>")
        expected = [
            math.log10(oracle(words[max(0, n - order + 1) : n], words[n]))
            for n in range(1, len(words))
        ]
        assert [s for s, _, _ in model.full_scores(" ".join(sentence))] == pytest.approx(
            expected, abs=1e-5
        )


def test_each_distribution_sums_to_one(tmp_path):
    text = generate_sentences(1, 40)
    assert 3 not in estimate(text, 3).fallback_orders
    model = estimate_model(text, 3, tmp_path)
    for history in map(" ".join, itertools.product(["", "a", "f"], repeat=2)):
        before = model.score(history, eos=False)
        after = [
            model.score(f"{history} {word}", eos=False) for word in [*"abcdef", "</s>", "<unk>"]
        ]
        assert sum(10 ** (score - before) for score in after) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("order", range(2, 7))
def test_a_sentence_scores_the_same_in_any_bracketing(tmp_path, order):
    model = estimate_model(generate_sentences(order, 25), order, tmp_path)
    scorer, rng = Scorer(model), random.Random(order)

    def join_states(first, second):
        change, *boundary = scorer.combine(*first[1:], *second[1:])
        return (first[0] + second[0] + change, *boundary)

    def build_state(words):
        if not words:
            return (0, scorer.empty_prefix, 0)
        if len(words) == 1 and rng.random() < 0.8:
            return scorer.append(scorer.empty_prefix, 0, scorer.get_word_id(words[0]))
        cut = rng.randint(0, len(words))
        return join_states(build_state(words[:cut]), build_state(words[cut:]))

    for _ in range(300):
        words = rng.choices([*"aaabbcdef", "unknown", "<s>"], k=rng.randint(0, 9))
        score, _, _ = join_states(
            (0, scorer.closed_prefix, scorer.begin_state), build_state([*words, "</s>"])
        )
        assert score == pytest.approx(model.score(" ".join(words)), abs=1e-4)
    assert scorer.queries < scorer.calls


def test_arpa_compressed_arpa_and_binary_agree(write):
    arpa, binary = (STORED / "tiny.arpa").read_bytes(), (STORED / "tiny.kenlm").read_bytes()
    irregular_text = b"\xef\xbb\xbf" + arpa.replace(b"\n", b"\r\n")
    saved = [arpa, gzip.compress(arpa), irregular_text, binary, gzip.compress(binary)]
    scores = [
        read_language_model(write(f"é {n}", data)).score("Bush met talks")
        for n, data in enumerate(saved)
    ]
    assert scores == [scores[0]] * len(saved)


def test_a_bad_model_is_named_with_its_line(write):
    lines = (STORED / "tiny.arpa").read_text().splitlines()
    lines[8] = "oops"
    with pytest.raises(InputError, match=r"lm:9: the file is not a usable language model"):
        read_language_model(write("lm", "\n".join(lines)))
    for text in "", "plain text\n", "\n".join(lines[:7]):
        with pytest.raises(InputError, match="the file is not a usable language model"):
            read_language_model(write("lm", text))


def test_boundaries_in_the_text():
    assert estimate([["<s>", "a", "</s>"], []]).vocabulary == estimate([["a"]]).vocabulary
    with pytest.raises(EspalierError, match="sentence 2"):
        estimate([["a"], ["a", "</s>", "b"]])


PRUNED_ARPA = """\\data\\
ngram 1=6
ngram 2=4
ngram 3=2

\\1-grams:
-2\t<unk>\t-0.1
-99\t<s>\t-0.2
-1\t</s>
-0.7\ta\t-0.3
-0.8\tb\t-0.4
-0.9\tc\t-0.5

\\2-grams:
-0.1\t<s> a\t-0.6
-0.2\ta b\t-0.7
-0.3\ta <unk>
-0.4\t<unk> c

\\3-grams:
-0.05\t<s> a b
-0.06\ta b c

\\end\\
"""


@pytest.mark.parametrize("unknown", ["<unk>", "<UNK>"])
def test_the_filters_change_no_score(write, unknown):
    """This model has bigrams of unknown words, and a trigram whose last two words are no bigram."""
    model = read_language_model(write("lm", PRUNED_ARPA.replace("<unk>", unknown)))
    scorer = Scorer(model)
    for words in itertools.product("abcz", repeat=4):
        state, total = scorer.begin_state, 0
        for word in (*words, "</s>"):
            score, state = scorer.advance(state, scorer.get_word_id(word))
            total += score
        assert total == pytest.approx(model.score(" ".join(words)), abs=1e-4)
    assert scorer.queries < 30


def test_a_model_that_saw_a_start_inside_a_sentence(write):
    text = PRUNED_ARPA.replace("2=4", "2=5").replace("-0.4\t<unk> c", "-0.4\t<unk> c\n-0.5\tb <s>")
    model = read_language_model(write("lm", text))
    grammar = parse_grammar("(S [X] y) ||| a [X]\n(X x) ||| b a")
    derivation = Translator(grammar, model, {"lm": 1}).translate("(S (X x) y)")
    assert derivation.score == pytest.approx(model.score("a b a"), abs=1e-4)


def test_discounts_follow_chen_and_goodman():
    n1, n2, n3, n4 = 40, 15, 8, 5
    y = n1 / (n1 + 2 * n2)
    expected = 1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3
    counts = np.repeat([1, 2, 3, 4, 9], [n1, n2, n3, n4, 7])
    assert _estimate_discounts(counts) == pytest.approx(expected)
