import pytest
from PySide6.QtCore import Qt

from engine.core.errors import EspalierError
from engine.forest.events import Event
from support.recorded_searches import record_bush_sharon
from workbench.replay.breakpoints import Breakpoint, find_next_stop
from workbench.ui.actions.step_actions import create_breakpoint_list

CREATION_EVENTS = ("PREDICT", "START", "EXTEND", "PUSH", "COMBINE", "POP")


def test_stops_agree_with_stepping_through(searches):
    _, search = searches[0]
    steps = {time: search.get_step(time) for time in search.get_all_times().tolist()}
    creation_steps = {
        t: search.get_creation_step(s.hypothesis)
        for t, s in steps.items()
        if s.kind.name in CREATION_EVENTS
    }
    last_step = next(
        candidate_step
        for candidate_step in reversed(creation_steps.values())
        if search.get_rule(candidate_step.rule).target.words
        and search.get_edge_nodes(candidate_step.edge)[0] < len(search.input)
    )
    rule, node_id = search.get_rule(last_step.rule), search.get_edge_nodes(last_step.edge)[0]
    word, label = rule.target.words[0], search.get_label(node_id)
    for stop_condition, predicate in {
        Breakpoint("rule", str(rule)): lambda creation_step: (
            str(search.get_rule(creation_step.rule)) == str(rule)
        ),
        Breakpoint("word", word): lambda creation_step: (
            word in search.get_rule(creation_step.rule).target.words
        ),
        Breakpoint("node", label): lambda creation_step: (
            search.get_label(search.get_edge_nodes(creation_step.edge)[0]) == label
        ),
    }.items():
        assert (
            stop_condition.times(search).tolist()
            == [t for t, creation_step in creation_steps.items() if predicate(creation_step)]
            != []
        )
    prune_times = [time for time, step in steps.items() if step.kind is Event.PRUNE]
    assert Breakpoint("action", "prune").times(search).tolist() == prune_times
    for time in prune_times[:3]:
        assert Breakpoint("pruning", f"#{steps[time].hypothesis}").times(search).tolist() == [time]
        assert "was pruned" in search.biography(steps[time].hypothesis)
    assert "is part of the best derivation" in search.biography(search.history.goal)


def test_spans_running_and_stepping_over():
    search = record_bush_sharon()
    path = search.winning_times()
    for text in "2-6", "VP 2-6":
        [time] = set(Breakpoint("node", text).times(search)) & set(path)
        assert search.scene(time).sentence.startswith("Translate VP")
    assert [find_next_stop([path], time, direction) for direction in (-1, 1)] == [path[4], path[6]]
    assert find_next_stop([path], path[-1], 1) is None
    assert search.scene(search.step_over(time, path, 1)).sentence.startswith("VP “yu Shalong")


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("node", "a b"),
        ("node", ""),
        ("action", "fly"),
        ("pruning", "x"),
        ("rule", "(S"),
        ("x", "y"),
    ],
)
def test_an_invalid_breakpoint_is_rejected(kind, text):
    with pytest.raises(EspalierError):
        Breakpoint(kind, text)


def test_running_and_watching_in_the_window(user):
    panel, beam = user.context.get_component(create_breakpoint_list), user.panels["beam"]
    user.press(Qt.Key.Key_F9, Qt.KeyboardModifier.ShiftModifier)
    user.qtbot.keyClicks(panel.text, "Sharon\r")
    user.qtbot.keyClick(panel.text, Qt.Key.Key_Escape)
    assert not panel.isVisible()
    user.timeline.slider.setFocus()
    user.press(Qt.Key.Key_F5)
    assert str(user.scene.rule) == "(NP Shalong) ||| Sharon"
    assert user.timeline.slider.marked_steps == [user.timeline.step]
    user.press(Qt.Key.Key_F10)
    assert (user.scene.action, user.scene.output[-1]) == ("COMPLETE", "Sharon")
    user.press(Qt.Key.Key_F5, Qt.KeyboardModifier.ShiftModifier)
    assert user.scene.action == "PREDICT"
    panel.remove.trigger()

    user.open_chinese()
    user.choose_decoder("cube")
    user.settings.beam.setValue(2)
    user.wait()
    user.timeline.go_to(user.timeline.last_step - 1)
    rows = range(beam.table.get_row_count())
    beam.table.selectRow(
        last_row := max(row for row in rows if beam.table.get_hypothesis(row) >= 0)
    )
    hypothesis_id = beam.table.get_hypothesis(last_row)
    assert beam.biography.text().startswith(f"#{hypothesis_id} was built from")
    beam.watch.trigger()
    user.timeline.go_to(0)
    user.press(Qt.Key.Key_F5)
    assert f"#{hypothesis_id}" in user.scene.sentence
    assert user.scene.action in ("PRUNE", "MERGE", "REPLACE")
