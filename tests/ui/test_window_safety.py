"""The window does not overwrite files or discard results without confirmation."""

import shutil

import pytest
from PySide6.QtWidgets import QMessageBox

from workbench.project import examples, read_project

REORDERING_RULES = "(A [X:1] [X:2]) ||| [1] [2]\n(B [X:1] [X:2]) ||| [2] [1]\n"


@pytest.fixture
def project_directory(user, tmp_path):
    user.drop(directory := shutil.copytree(examples.DEFAULT_EXAMPLE, tmp_path / "own"))
    return directory


def test_save_prompts_once_before_it_replaces_the_original_links(user, project_directory):
    original = (links := project_directory / "links.txt").read_text()
    user.session.corpus.toggle_link(0, (0, 3))
    user.actions["file.save"].trigger()
    assert "original" in user.get_dialog(QMessageBox).text() and links.read_text() == original
    user.answer("Overwrite")
    assert "0-3" in links.read_text()
    user.session.corpus.toggle_link(0, (0, 3))
    user.actions["file.save"].trigger()
    user.wait()
    assert links.read_text().split() == sorted(original.split())


def test_save_as_replaces_no_sibling_file_and_inherits_no_runs(user, write, tmp_path):
    sibling_files = [write(f"project.{name}", "mine") for name in ("grammar.txt", "lm.arpa")]
    (tmp_path / "project.runs").mkdir(), write("project.runs/1.json", "theirs")
    user.pick_file(user.actions["file.save_project_as"], tmp_path / "project.toml")
    assert [path.read_text() for path in sibling_files] == ["mine", "mine"]
    assert (
        read_project(tmp_path).model.lm.read_text()
        == (examples.DEFAULT_EXAMPLE / "lm.arpa").read_text()
    )
    assert not (tmp_path / "project.runs").exists()
    assert (tmp_path / "project.runs.previous/1.json").read_text() == "theirs"


def test_save_keeps_comments_and_asks_about_notes_written_elsewhere(user, project_directory):
    file = project_directory / "project.toml"
    file.write_text(file.read_text() + "# for chapter 3\n")
    user.session.edits.set_weight("lm", 0.7)
    user.actions["file.save"].trigger()
    user.wait()
    assert "# for chapter 3" in file.read_text() and "0.7" in file.read_text()
    file.write_text(file.read_text().replace('title = "', 'title = "New '))
    user.actions["file.save"].trigger()
    assert "has changed" in user.get_dialog(QMessageBox).text()
    user.answer("Cancel")


def test_an_export_never_replaces_a_file_of_the_project(user, project_directory, monkeypatch):
    def accept_path(_window, _title, _name, _formats, write):
        write(grammar, "espalier")

    original = (grammar := project_directory / "grammar.txt").read_text()
    monkeypatch.setattr("workbench.ui.actions.export_actions.prompt_for_output_file", accept_path)
    for action in user.actions["export.rules"], user.actions["export.translations"]:
        action.trigger()
        assert "also an input" in user.get_dialog(QMessageBox).text()
        user.answer("OK")
    assert grammar.read_text() == original


def test_translating_a_file_gives_the_output_and_the_warnings_of_decode(user, write, run_command):
    write("rules", REORDERING_RULES), write("input", "(A (X a) (X b))\n(())\n(A (X a) (X c))\n")
    text = 'format = 1\nmodel.grammar = "rules"\ndecode = { input = "input", decoder = "cube" }\n'
    user.drop(write("project.toml", text + 'debugger.trees = ["(B (X a) (X b))"]\n'))
    user.actions["model.translate"].trigger()
    user.click(user.get_dialog().go)
    user.wait()
    run, expected = (
        user.session.translation.result,
        run_command("decode", "input", "--project", "."),
    )
    assert [outcome.text for outcome in run.outcomes] == expected.out.splitlines()
    assert run.outcomes[0].text == "b a" and len(run.warnings) == 3
    assert [f"espalier: {warning}" for warning in run.warnings] == expected.err.splitlines()


def test_a_pack_has_the_unsaved_edits_and_the_translations(user, project_directory, tmp_path):
    user.session.edits.set_weight("lm", 0.7)
    user.trigger("results.rescore")
    user.pick_file(user.actions["file.pack"], tmp_path / "packed", "New directory")
    assert not read_project(project_directory).model.edits
    user.session.edits.undo_stack.undo()
    shutil.rmtree(project_directory)
    user.drop(tmp_path / "packed")
    assert user.session.edits.current.weights == {"lm": 0.7}
    assert user.session.translation.is_current and user.session.translation.baseline


def test_an_unrecognised_file_replaces_the_input_only_on_request(user, write):
    inputs, notes = user.session.inputs, write("README", "These are my notes.\n")
    user.drop(notes)
    user.answer("Cancel")
    assert user.session.inputs == inputs
    user.drop(notes)
    user.answer("Use as Input")
    assert user.session.inputs[0].sentence == "These are my notes."


def test_the_window_asks_whether_a_file_holds_text_or_trees(user, write):
    user.drop(write("forms", "(area (state utah))\n"))
    user.answer("Read as Text")
    assert user.session.inputs[0].sentence == "(area (state utah))"
    assert user.session.project.decode.input_format == "text"


def test_a_new_feature_gets_a_weight_in_one_click(user, write):
    write("rules", "S -> a ||| bad ||| score=-9\nS -> a ||| good ||| score=-1\n")
    user.drop(write("project.toml", 'format = 1\nmodel.grammar = "rules"\n'))
    user.type_input("a")
    assert "no default weight for score" in user.views["search"].hint.text()
    user.actions["edits.weight_new_features"].trigger()
    user.wait()
    assert user.result.best.text == "good"
