"""The word-list feature, against a count over the finished output."""

import pytest

from engine.features.word_list import WordListFeature
from engine.grammar import parse_grammar
from engine.parse.settings import Parsing
from engine.search import Translator

WORDS = ["a", "ab", "abba", "bz"]
RULES = [
    f"X -> x ||| {target} ||| f={index}" for index, target in enumerate(["a", "b", "_", "b _ a"])
]


@pytest.mark.parametrize("decoder", ["phrase", "phrase-stack", "incremental", "cube"])
def test_every_translation_counts_its_unlisted_words(decoder):
    translator = Translator(
        parse_grammar("\n".join(RULES)),
        weights={"f": 0.1, "unk": 0.0, "glue": 0.0, "unlisted": -1.0},
        parsing=Parsing(glue=True, copy=True, distortion_limit=0),
        features=[WordListFeature(WORDS, "_")],
    )
    derivations = translator.nbest("x x x z x", 1000, decoder, 0, unique=True)
    assert len(derivations) > 200
    for derivation in derivations:
        words = "".join(derivation.words).replace("_", " ").split()
        expected = sum(word not in WORDS for word in words)
        assert derivation.features.get("unlisted", 0) == expected
        assert derivation.score == pytest.approx(0.1 * derivation.features.get("f", 0) - expected)
