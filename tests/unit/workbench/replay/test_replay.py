import numpy as np
import pytest

from engine.corpus import Tree
from engine.forest.events import Event
from engine.grammar import parse_grammar
from engine.search import Parsing, Translator
from support.recorded_searches import record_bush_sharon
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay
from workbench.replay.chart import SpanWork
from workbench.replay.scene import Shade


def test_bush_sharon_takes_the_papers_sixteen_actions():
    search = record_bush_sharon()
    start, *scenes = map(search.scene, search.winning_times())
    rules = [
        str(rule) for rule in load_translator(read_project(examples.DEFAULT_EXAMPLE).model).grammar
    ]
    actions = [
        f"p{rules.index(str(s.rule)) + 1}" if s.action == "PREDICT" else s.action[0].lower()
        for s in scenes
    ]
    assert " ".join(actions) == "p1 p2 s c p3 s p4 s c s p5 s c c c s"
    assert [s.cell for s in scenes] == [1, 2, 2, 2, 8, 8, 9, 9, 9, 9, 10, 10, 10, 10, 10, 10]
    assert [len(s.lines) for s in scenes] == [2, 3, 3, 2, 3, 3, 4, 4, 3, 3, 4, 4, 3, 2, 1, 1]
    assert " ".join(scenes[-1].output) == "<s> Bush held talks with Sharon </s>"
    assert np.flatnonzero(
        search.history.count_work(len(search.history.events) - 1).items
    ).tolist() == [
        0,
        1,
        2,
        8,
        9,
        10,
    ]
    assert (set(start.shades), set(scenes[-1].shades)) == ({Shade.WHITE}, {Shade.BLACK})
    assert [str(line) for line in scenes[5].lines[1:]] == [
        "[IP → NP • VP]",
        "[VP → held • NP‹huitan› with NP‹Shalong›]",
    ]


def test_tags_under_the_noun_phrases_move_the_bins():
    text = (examples.DEFAULT_EXAMPLE / "grammar.txt").read_text()
    tree = (examples.DEFAULT_EXAMPLE / "input.trees").read_text()
    for word in "Bushi", "Shalong", "huitan":
        text, tree = (string.replace(f"(NP {word})", f"(NP (N {word}))") for string in (text, tree))
    _, recording = Translator(parse_grammar(text)).record(tree, "incremental")
    assert recording.events["cell"][recording.events["kind"] == Event.KEEP].tolist() == [
        0,
        1,
        3,
        9,
        11,
        13,
    ]


def test_a_full_replay_ends_with_the_result(searches):
    for best, search in searches:
        score, output = search.get_score_and_output(search.history.goal)
        assert tuple(word for word in output if word not in ("<s>", "</s>")) == best.words
        assert score == pytest.approx(best.score, abs=1e-4)
        last_pass = [-1, *search.history.find_times(Event.GOAL)][-2]
        scenes = [search.scene(time) for time in search.winning_times() if time > last_pass]
        choices = (
            "PREDICT",
            "POP",
            "COMBINE",
            "EXTEND",
            *["PUSH"] * (search.recording.decoder == "expected"),
        )
        used = {s.hypothesis: str(s.rule) for s in scenes if s.action in choices and s.rule}
        if (
            search.recording.decoder == "rescore"
        ):  # The pass's first step belongs to the first derivation in the list.
            used = {h: rule for h, rule in used.items() if h or len(used) == len(best.applications)}
        # A sequence of phrases has a rule on top, which no step chose.
        applications = best.applications[search.cell_kind == "stack" :]
        assert sorted(used.values()) == sorted(str(rule) for _, rule, _ in applications)


def test_forwards_then_back_restores_each_scene(searches):
    for _, search in searches:
        forwards = [search.scene(time) for time in search.get_all_times()]
        new_replay = replay(search.recording, search.grammar)
        assert [new_replay.scene(time) for time in search.get_all_times()[::-1]] == forwards[::-1]


def test_counts_agree_with_sequential_replay(searches):
    for _, search in searches:
        history, states = search.history, {}
        for time in range(len(history.events)):
            step = search.get_step(time)
            if step.kind is Event.REPLACE:
                states[step.other] = (step.cell, "recombined")
            statuses = {
                "PREDICT": "waiting",
                "PUSH": "waiting",
                "KEEP": "kept",
                "REPLACE": "kept",
                "MERGE": "recombined",
                "PRUNE": "pruned",
            }
            if step.kind.name in statuses:
                states[step.hypothesis] = (step.cell, statuses[step.kind.name])
            actual_contents = history.get_cell_contents(step.cell, time)._asdict()
            listed = {
                h: (step.cell, name)
                for name in set(statuses.values())
                for h in actual_contents[name].tolist()
            }
            assert listed == {h: state for h, state in states.items() if state[0] == step.cell}
            assert history.count_work(time).items[step.cell] == len(actual_contents["kept"])
            assert all(
                search.build_beam_row(h, time).status == status for h, (_, status) in listed.items()
            )


def test_the_work_stays_within_its_bound(searches):
    for _, search in searches:
        items, calls = search.history.count_work(len(search.history.events) - 1)
        bound = search.compute_bound()
        assert bound.max_items is None or items.max() <= bound.max_items
        assert calls.sum() == search.history.events["calls"][-1]
        assert bound.max_lm_calls is None or (calls <= bound.max_lm_calls).all()


def test_each_step_has_its_inset_and_its_triangle(searches):
    for _, search in searches:
        is_chart = not isinstance(search.input, Tree) and search.cell_kind != "stack"
        spans = SpanWork(search) if is_chart else None
        for time in search.get_all_times().tolist():
            scene = search.scene(time)
            if search.inset == "structure":
                shown = search.build_structure(time, time)
                rows = [shown.format_row(n) for n in range(min(len(shown.hypotheses), 3))]
                assert all(len(row) == len(shown.columns) for row in rows)
                if scene.action == "POP":  # The popped hypothesis is the best one in the queue.
                    assert (
                        rows[0][0] == shown.format_row(shown.hypotheses.index(scene.hypothesis))[0]
                    )
            elif search.inset and scene.rule and scene.hypothesis >= 0 and scene.action != "SKIP":
                cube = search.build_cube(scene.hypothesis, time)
                assert cube is None or cube.points[cube.center].hypothesis == scene.hypothesis
            if spans:
                triangle = spans.build_triangle(scene, time)
                assert triangle.head in triangle.filled
        if search.inset == "structure" and shown.bars:
            work = search.recording.work
            totals = (sum(work.hyperedges) + work.hook_steps, work.plain_hyperedges)
            expected = totals if work.plain_hyperedges else work.hyperedges
            assert tuple(count for _, count in shown.bars) == expected


@pytest.mark.parametrize("name", ["hook-cube", "growing"])
def test_a_part_shows_the_rule_above_it_that_was_never_tried(small_lm, name):
    lines = ["(S (A a) (B b) (C c)) ||| u", "(S [A] [B] [C]) ||| [C] [A] [B] ||| f=-99"]
    grammar = parse_grammar("\n".join(lines))
    translator = Translator(grammar, small_lm, {"f": 1, "lm": 1}, Parsing(binarize="synchronous"))
    search = replay(translator.record("(S (A a) (B b) (C c))", name, 1)[1], grammar)
    assert grammar[1] in [search.scene(time).rule for time in search.get_all_times()]
