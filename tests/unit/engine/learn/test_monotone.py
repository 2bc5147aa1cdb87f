"""The monotone aligner, on pairs whose true alignment is known."""

import random

from engine.corpus import SentencePair
from engine.learn.monotone import align_monotonically

CIPHER = dict(zip("abcdefg", "абцдефг", strict=True))


def create_pair(rng, length):
    """Return a transliteration in which h is silent and ь is inserted, with its true links."""
    source, target, links = rng.choices("abcdefgh", k=length), [], []
    for index, letter in enumerate(source):
        if letter in CIPHER:
            links.append((index, len(target)))
            target += CIPHER[letter] + "ь" * (letter == "g")
    return SentencePair(None, tuple(target), tuple(links), tuple(source))


def list_linked_letters(pair, links):
    return [(pair.source[i], pair.target[j]) for i, j in links if pair.source[i] in "abcdef"]


def test_a_transliteration_is_learned_without_a_shared_alphabet():
    rng = random.Random(0)
    pairs = [create_pair(rng, rng.randint(3, 9)) for _ in range(300)] + [create_pair(rng, 800)]
    for pair, alignment in zip(pairs, align_monotonically(pairs), strict=True):
        assert list_linked_letters(pair, alignment.links) == list_linked_letters(pair, pair.links)


def test_empty_and_overlong_pairs_get_no_links():
    sides = [("ab", "ab"), ("", "a"), ("a", ""), ("a" * 1001, "a")]
    pairs = [SentencePair(None, tuple(target), (), tuple(source)) for source, target in sides]
    links = [alignment.links for alignment in align_monotonically(pairs)]
    assert links == [((0, 0), (1, 1)), (), (), ()]
