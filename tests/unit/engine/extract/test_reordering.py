"""Lexicalized reordering tables, against counts that are taken from the definition."""

import gzip
import math
import random
from collections import Counter, defaultdict
from itertools import product

import pytest

from engine.core.errors import EspalierError
from engine.corpus import Corpus, SentencePair
from engine.extract import (
    HieroSettings,
    PhraseSettings,
    counting,
    extract_rules,
    extract_with_reordering,
)
from engine.grammar import format_grammar, read_grammar, write_grammar
from engine.grammar.dialects.reordering_table import write_reordering_table
from support.extraction_oracles import list_phrase_pairs
from support.sentence_pairs import create_pair

ORIENTATIONS = {(True, False): "monotone", (False, True): "swap"}
COLUMNS = list(product(("backward", "forward"), ("monotone", "swap", "discontinuous")))


def generate_corpus(seed, pair_count):
    """Return pairs with unaligned words and many-to-many links."""
    rng, pairs = random.Random(seed), []
    for _ in range(pair_count):
        source, target = (rng.choices(words, k=rng.randint(1, 5)) for words in ("abc", "uvw"))
        cells = product(range(len(source)), range(len(target)))
        links = tuple(cell for cell in cells if rng.random() < 0.25)
        pairs.append(SentencePair(None, tuple(target), links, tuple(source)))
    return Corpus(pairs)


def compute_expected_table(pairs, settings):
    counts = defaultdict(Counter)
    for pair in pairs:
        links = {*pair.links, (-1, -1), (len(pair.source), len(pair.target))}
        for source, target in list_phrase_pairs(pair, settings.max_length, settings.tight):
            left, right, above, below = source.start - 1, source.stop, target.start - 1, target.stop
            key = pair.source[source.start : right], pair.target[target.start : below]
            for direction, cells in (
                ("backward", ((left, above) in links, (right, above) in links)),
                ("forward", ((right, below) in links, (left, below) in links)),
            ):
                counts[key][direction, ORIENTATIONS.get(cells, "discontinuous")] += 1
    return {
        key: [(count[column] + 0.5) / (count.total() / 2 + 1.5) for column in COLUMNS]
        for key, count in counts.items()
    }


def list_entries(table):
    return [
        (
            (rule.source.words, rule.target.words),
            [math.exp(rule.features[f"reordering_{index}"]) for index in range(6)],
        )
        for rule in table
    ]


@pytest.mark.parametrize(
    ("settings", "part_size", "jobs"),
    [
        (PhraseSettings(keep=None), 750_000, 1),
        (PhraseSettings(2, tight=True), 750_000, 1),
        (PhraseSettings(3, keep=2, min_count=2, smoothing="kneser-ney"), 200, 2),
    ],
)
def test_table_has_the_expected_entry_for_each_kept_pair(settings, part_size, jobs, monkeypatch):
    monkeypatch.setattr(counting, "PART_SIZE", part_size)
    corpus = generate_corpus(1, 450)
    grammar, table = extract_with_reordering(corpus, settings, jobs=jobs)
    assert format_grammar(grammar) == format_grammar(extract_rules(corpus, settings, jobs=1))
    assert list(map(str, table)) == list(map(str, grammar))
    expected = compute_expected_table(corpus, settings)
    assert len(table) == len(expected) or settings.keep
    for key, probabilities in list_entries(table):
        assert probabilities == pytest.approx(expected[key], rel=1e-5), key


def test_target_trees_give_the_table_of_the_translation_direction():
    pair = create_pair("(S (A a) (B b) (C c))", "u v w", "0-1 1-2 2-0")
    corpus = Corpus([pair], inverted=True)
    expected = compute_expected_table(corpus.source_to_target_pairs, PhraseSettings())
    actual = dict(list_entries(extract_with_reordering(corpus)[1]))
    assert (("u",), ("c",)) in actual
    assert actual == {key: pytest.approx(value, rel=1e-5) for key, value in expected.items()}


def test_written_table_is_escaped_and_compressed_by_suffix(tmp_path):
    corpus = Corpus([SentencePair(None, ("|||", "it's"), ((0, 1), (1, 0)), ("[a]", "<&>"))])
    write_grammar(extract_with_reordering(corpus)[1], tmp_path / "table", "compiled")
    write_reordering_table(read_grammar(tmp_path / "table"), tmp_path / "table.gz")
    assert sorted(gzip.decompress((tmp_path / "table.gz").read_bytes()).decode().splitlines()) == [
        "&#91;a&#93; &lt;&amp;&gt; ||| &#124;&#124;&#124; it&apos;s ||| 0.6 0.2 0.2 0.6 0.2 0.2",
        "&#91;a&#93; ||| it&apos;s ||| 0.2 0.6 0.2 0.2 0.2 0.6",
        "&lt;&amp;&gt; ||| &#124;&#124;&#124; ||| 0.2 0.2 0.6 0.2 0.6 0.2",
    ]


def test_other_methods_and_other_grammars_are_rejected(tmp_path):
    corpus = generate_corpus(2, 5)
    with pytest.raises(EspalierError, match="needs the method phrases, got hiero"):
        extract_with_reordering(corpus, HieroSettings())
    with pytest.raises(EspalierError, match="the features of table are egfp"):
        write_reordering_table(extract_rules(corpus, PhraseSettings()), tmp_path / "table")
    assert not list(tmp_path.iterdir())
