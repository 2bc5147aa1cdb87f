"""A search that is recorded in windows, against the same search recorded whole."""

import re

import pytest

from engine.core.errors import SearchTooLarge
from engine.corpus import read_corpus, read_trees
from engine.extract import GhkmSettings, PhraseSettings, extract_rules
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import DECODERS, Translator
from workbench.replay import replay


@pytest.fixture(scope="module")
def models(chinese, tmp_path_factory):
    corpus = read_corpus(
        *(chinese / name for name in ("train.zh.trees", "train.en", "train.links"))
    )
    write_arpa(estimate(corpus.target_sentences, 3), path := tmp_path_factory.mktemp("lm") / "lm")
    rules = (extract_rules(corpus, settings) for settings in (GhkmSettings(), PhraseSettings()))
    translators = [Translator(grammar, read_language_model(path)) for grammar in rules]
    return translators, read_trees(chinese / "test.zh.trees")[1]


def summarize_scene(search, time):
    """Return the parts of the scene at `time` that do not depend on hypothesis IDs."""
    scene = search.scene(time)
    search.build_structure(time, time)
    if search.inset == "cube" and scene.rule and scene.hypothesis >= 0 and scene.action != "SKIP":
        search.build_cube(scene.hypothesis, time)
    return (
        scene.action,
        scene.cell,
        scene.lines,
        scene.output,
        scene.rule,
        search.get_step(time).score,
    )


@pytest.mark.parametrize("name", DECODERS)
def test_the_windows_together_are_the_whole_search(models, name):
    translators, tree = models
    translator = translators[DECODERS[name].supported_rules == "phrases"]

    def record_search(**window):
        return replay(translator.record(tree, name, 8, **window)[1], translator.grammar)

    full_search = record_search()
    size = len(full_search.history.events) // 5 + 1
    parts = [record_search(window=number, window_events=size) for number in range(5)]
    assert [part.recording.window[:2] for part in parts] == [(n, 5) for n in range(5)]
    steps = [(part, time) for part in parts for time in part.get_all_times().tolist()]
    assert [summarize_scene(*step) for step in steps] == [
        summarize_scene(full_search, t) for t in full_search.get_all_times().tolist()
    ]
    winner = [summarize_scene(full_search, time) for time in full_search.winning_times().tolist()]
    for part in parts:
        assert [summarize_scene(part, time) for time in part.winning_times().tolist()][
            1:
        ] == winner[1:]
        assert part.compute_bound().formula == full_search.compute_bound().formula
    assert len(parts[0].history.events) < len(full_search.history.events)

    def get_status(search, time):
        hypothesis = search.scene(time).hypothesis
        return hypothesis >= 0 and re.sub(r"\d+", "", search.biography(hypothesis))

    pairs = list(zip(steps, full_search.get_all_times().tolist(), strict=True))[::3]
    assert [get_status(*step) for step, _ in pairs] == [
        get_status(full_search, time) for _, time in pairs
    ]


def test_a_trace_has_a_limit(models):
    translators, tree = models
    with pytest.raises(SearchTooLarge, match="too long to record"):
        translators[0].record(tree, "cube", window_events=4)
