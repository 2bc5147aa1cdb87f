"""The session, driven through its commands with real workers and no window."""

import subprocess
import sys
import time

import pytest

from workbench.project import Project, examples, read_project
from workbench.session.prompts import NonInteractivePrompts
from workbench.session.session import Session
from workbench.session.undo import UndoCommand, UndoStack
from workbench.workers.signals import create_signal


def wait_until_idle(session, timeout=60):
    deadline = time.monotonic() + timeout
    queues = session.background_queue, session.decoder_queue
    while queue := next((queue for queue in queues if queue.is_busy), None):
        assert time.monotonic() < deadline
        time.sleep(queue.poll_interval_ms / 1000)
        queue.poll()


@pytest.fixture(scope="module")
def shared_session():
    session = Session()
    yield session
    session.close()


@pytest.fixture
def session(shared_session, monkeypatch):
    slot_errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: slot_errors.append(error))
    shared_session.set_prompts(NonInteractivePrompts())
    shared_session.open_paths([examples.DEFAULT_EXAMPLE])
    wait_until_idle(shared_session)
    yield shared_session
    assert not slot_errors


def test_session_does_not_import_qt():
    code = (
        "import sys, workbench.session.session, workbench.session.experiment_store\n"
        "assert 'PySide6' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_edit_is_undoable_and_saved(session, tmp_path):
    session.edits.set_weight("lm", 0.25)
    assert session.is_unsaved and session.model_state.weights["lm"] == 0.25
    session.edits.undo_stack.undo()
    assert not session.is_unsaved and not session.edits.current
    session.edits.undo_stack.redo()
    session.save_project(file := tmp_path / "espalier.toml")
    wait_until_idle(session)
    assert read_project(file).model.edits.weights == {"lm": 0.25}
    assert session.file == file and not session.is_unsaved


def test_edit_outdates_the_translation_run(session, tmp_path):
    session.translation.export_translations(path := tmp_path / "output.txt", "text")
    wait_until_idle(session)
    assert len(path.read_text("utf-8").splitlines()) == len(session.inputs) > 0
    assert session.translation.is_current
    session.edits.set_weight("lm", 0.25)
    assert not session.translation.is_current


def test_edits_during_a_decode_outdate_its_result_once(session):
    controller, events = session.decode_controller, []
    controller.result_changed.connect(lambda: events.append("changed"))
    controller.result_outdated.connect(lambda: events.append("outdated"))
    for _ in range(2):
        controller.request_decode()
    for weight in 0.25, 0.5:
        session.edits.set_weight("lm", weight)
    assert events == []
    wait_until_idle(session)
    assert events == ["outdated", "changed"]


def test_the_selected_input_and_step_are_stored_and_restored(session, tmp_path):
    controller = session.decode_controller
    session.selection.request_source("(NP Shalong)")
    controller.request_decode()
    wait_until_idle(session)
    assert controller.result.best.text == "Sharon" and controller.reference == ""
    controller.set_step(True, 2)
    session.save_project(file := tmp_path / "espalier.toml")
    wait_until_idle(session)
    session.selection.request_input(0)
    assert controller.reference == "Bush held talks with Sharon"

    session.open_paths([file])
    wait_until_idle(session)
    controller.request_decode()
    wait_until_idle(session)
    assert controller.source == "(NP Shalong)"
    assert (controller.position.whole_search, controller.position.event) == (True, 2)


def test_failed_load_keeps_the_grammar(session, write):
    grammar, failed_paths = session.grammar, []
    session.grammar_document.load_failed.connect(lambda path: failed_paths.append(path))
    session.grammar_document.open_file(path := write("grammar.txt", "not a rule (\n"))
    wait_until_idle(session)
    assert failed_paths == [path] and session.grammar is grammar is not None


def test_unsaved_text_is_discarded_only_after_confirmation(session):
    continuations = []

    class DeferringPrompts(NonInteractivePrompts):
        def confirm_discard_text(self, proceed):
            continuations.append(proceed)

    session.set_prompts(DeferringPrompts())
    session.text.edit("# unsaved")
    session.open_paths([examples.DEFAULT_EXAMPLE])
    assert session.text.content == "# unsaved" and not session.background_queue.is_busy
    continuations.pop()()
    wait_until_idle(session)
    assert session.text.content != "# unsaved" and not session.is_unsaved


def test_opening_a_project_discards_pending_results(session):
    session.open_paths([examples.DEFAULT_EXAMPLE])
    session.open_project(Project(), None)
    wait_until_idle(session)
    assert session.grammar is None and session.inputs == []
    assert session.background_queue.poll_interval_ms is None


def push_append(stack, values, value, is_mergeable=False):
    original = list(values)

    def set_values(new_values):
        values[:] = new_values

    stack.push(
        UndoCommand(
            "Append",
            lambda: set_values(original),
            lambda: set_values([*original, value]),
            is_mergeable,
        )
    )


def test_commands_merge_but_not_across_the_clean_state():
    stack, values = UndoStack(), []
    for value in 1, 2:
        push_append(stack, values, value, is_mergeable=True)
    stack.mark_clean()
    push_append(stack, values, 3, is_mergeable=True)
    stack.undo()
    assert values == [1, 2] and stack.is_clean
    stack.undo()
    assert values == [] and stack.undo_command is None
    stack.redo()
    assert values == [1, 2]


def test_push_after_undo_makes_the_clean_state_unreachable():
    stack, values = UndoStack(), []
    push_append(stack, values, 1)
    stack.mark_clean()
    stack.undo()
    push_append(stack, values, 2)
    assert values == [2] and not stack.is_clean and stack.redo_command is None


def test_failing_slot_stops_neither_the_emitter_nor_other_slots(monkeypatch):
    class Emitter:
        changed = create_signal(int)

    emitter, calls, errors = Emitter(), [], []
    monkeypatch.setattr(sys, "excepthook", lambda error_type, *_: errors.append(error_type))
    emitter.changed.connect(lambda value: 1 / value)
    emitter.changed.connect(slot := lambda: calls.append("no argument"))
    emitter.changed.connect(lambda value: calls.append(value))
    emitter.changed.emit(0)
    emitter.changed.disconnect(slot)
    emitter.changed.emit(1)
    assert calls == ["no argument", 0, 1] and errors == [ZeroDivisionError]


def test_the_clean_state_is_signalled_only_when_it_changes():
    stack, values, states = UndoStack(), [], []
    stack.clean_changed.connect(lambda: states.append(stack.is_clean))
    for value in 1, 2, 3:
        push_append(stack, values, value)
    for command in [stack.undo] * 3 + [stack.redo] * 2:
        command()
    assert (values, states) == ([1, 2], [False, True, False])
