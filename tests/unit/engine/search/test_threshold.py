import math
from dataclasses import replace

import pytest

from engine.core.errors import EspalierError
from engine.corpus import read_trees
from engine.forest.events import Event, Reason
from engine.search import DECODERS, Parsing, Translator
from support.tree_problems import EXACT, WEIGHTS, compute_score, generate_problems
from workbench.project import examples, read_project, write_project
from workbench.replay import replay
from workbench.replay.beam_listing import compute_min_score

WITH_THRESHOLD = [name for name, decoder in DECODERS.items() if decoder.threshold_policy]


@pytest.fixture(scope="module")
def problems():
    return list(generate_problems(15))


@pytest.fixture(scope="module")
def tree(chinese):
    return read_trees(chinese / "test.zh.trees")[1]


@pytest.mark.parametrize("name", [name for name in EXACT if name in WITH_THRESHOLD])
def test_an_infinite_threshold_with_a_wide_beam_is_exact(small_lm, problems, name):
    for tree, grammar, derivations in problems:
        translator = Translator(grammar, small_lm, WEIGHTS)
        expected = max(compute_score(*derivation, small_lm) for derivation in derivations)
        actual = translator.translate(tree, name, 100_000, threshold=math.inf)
        assert actual.score == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", WITH_THRESHOLD)
def test_the_threshold_separates_kept_from_pruned_hypotheses(translators, tree, name):
    is_phrase_based = DECODERS[name].supported_rules == "phrases"
    for translator in translators[1:2] if is_phrase_based else translators[::2]:
        for beam, threshold in (0, 0.3), (30, 0.001), (30, 0.6):
            recording = translator.record(tree, name, beam, threshold=threshold)[1]
            search, events = replay(recording, translator.grammar), recording.events
            assert recording.get_threshold(0) <= 1.3 * threshold
            is_best_first = DECODERS[name].replay_schedule in ("agenda", "multipass")
            for cell in range(search.history.cell_count):
                kept = search.history.get_cell_contents(cell, len(events)).kept
                scores = search.history.priorities[kept]
                # An agenda never takes back an item, even if a much better one follows.
                if len(scores) and not is_best_first:
                    assert scores.max() - scores.min() <= recording.get_threshold(cell) + 1e-9
            for time in search.history.find_times(Event.PRUNE).tolist():
                if (step := search.get_step(time)).other == Reason.BELOW_THRESHOLD:
                    assert step.score <= compute_min_score(search, step.cell, time) + 1e-9
        assert (
            recording.work.items < translator.search(tree, name, 30, threshold=math.inf).work.items
        )


@pytest.mark.parametrize("name", ["cube", "hook-cube", "cky", "incremental", "incremental-cube"])
def test_the_displayed_default_repeats_the_default_search(translators, tree, name):
    translator = translators[0]
    default = DECODERS[name].threshold_policy.compute_default(3, translator.weights["lm"])
    expected, actual = (translator.record(tree, name, 3, threshold=x)[1] for x in (None, default))
    assert actual.thresholds == expected.thresholds
    assert actual.events[["kind", "score"]].tolist() == expected.events[["kind", "score"]].tolist()


@pytest.mark.parametrize("name", sorted(DECODERS.keys() - WITH_THRESHOLD))
def test_other_decoders_refuse_the_argument_and_ignore_the_setting(small_lm, problems, name):
    tree, grammar, _ = problems[0]
    default, narrow = (
        Translator(grammar, small_lm, WEIGHTS, Parsing(threshold=x)) for x in (None, 0.01)
    )
    assert narrow.translate(tree, name).score == default.translate(tree, name).score
    with pytest.raises(EspalierError, match=f"decoder {name} has no pruning threshold"):
        default.translate(tree, name, threshold=1)


@pytest.mark.parametrize("threshold", [0, -1, math.nan, "2", True])
def test_an_invalid_threshold_is_reported(threshold):
    with pytest.raises(EspalierError, match=f"threshold must be .* got {threshold!r}"):
        Parsing(threshold=threshold)


@pytest.mark.parametrize("threshold", [2.5, math.inf])
def test_a_project_stores_its_threshold(tmp_path, threshold):
    project, path = read_project(examples.DEFAULT_EXAMPLE), tmp_path / "project.toml"
    write_project(replace(project, decode=replace(project.decode, threshold=threshold)), path)
    assert read_project(path).decode.parsing.threshold == threshold
    path.write_text(path.read_text().replace("threshold = ", "threshold = -"))
    with pytest.raises(EspalierError, match="threshold must be"):
        read_project(path)
