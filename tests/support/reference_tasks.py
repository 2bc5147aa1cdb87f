"""The fixed decoding tasks of the shared data."""

import csv
from functools import cache

from engine.corpus import read_sentences, read_trees
from engine.grammar import read_grammar, read_weights
from engine.lm import read_language_model
from engine.search import Translator

TASKS = {"t2s-europarl": "europarl.de", "t2s-tatoeba": "tatoeba.zh"}
OTHER_TASKS = {
    "hiero-europarl": "europarl.de",
    "hiero-tatoeba": "tatoeba.en",
    "phrase-europarl": "europarl.de",
}


@cache
def load_task(shared, task):
    directory = shared / "reference" / task
    lm = read_language_model(shared / f"reference/lm/{(TASKS | OTHER_TASKS)[task]}.3.arpa.gz")
    translator = Translator(
        read_grammar(directory / "rules.gz"), lm, read_weights(directory / "weights")
    )
    with (directory / "expected.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    expected = {
        name: [float(row.get(name) or 0) for row in rows] for name in ("no_lm", "timed", "wide")
    }
    return (
        translator,
        (read_trees if task in TASKS else read_sentences)(directory / "input"),
        expected,
    )
