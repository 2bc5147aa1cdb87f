"""Another toolkit's system in the window."""

from math import log

from PySide6.QtWidgets import QMessageBox

from support import toolkit_systems as systems
from workbench.project import read_project
from workbench.project.file_detection import build_project


def test_a_system_is_located_reduced_edited_and_saved_apart(user, tmp_path):
    files = dict(systems.MOSES_PHRASES)
    files["moses.ini"] += "[feature]\nOpSequenceModel\n"
    (table := tmp_path / "moved").write_text(files.pop("table"), encoding="utf-8")
    path = systems.write_system(directory := tmp_path / "system", files)
    before, session = systems.read_tree(directory), user.session
    user.drop(path)
    user.answer("Locate")
    user.pick_file(None, table)
    assert "OpSequenceModel0" in user.get_dialog(QMessageBox).text()
    user.answer("Open Without")
    user.type_input("a &apos;b")
    assert user.result.best.text == "x 's"
    assert session.decode_controller.replay
    sliders, score = user.panels["weights"].sliders, user.result.best.score
    assert {"LM0", "Distortion0", "TranslationModel0_1"} <= sliders.keys()
    assert not {"lm", "unk", "distortion", "p"} & sliders.keys()
    sliders["PhrasePenalty0"].number.setValue(1.25)
    user.wait()
    assert round(user.result.best.score - score, 6) == 2
    user.pick_file(user.window.context.actions["file.save"], tmp_path / "mine.toml")
    model = read_project(tmp_path / "mine.toml").model
    assert (model.system, model.grammar, model.omitted) == (path, table, ("OpSequenceModel0",))
    assert systems.read_tree(directory) == before


def test_a_rule_and_a_step_show_a_systems_features(user, tmp_path):
    files = systems.MOSES_PHRASES | {"orientations": "a ||| x ||| 0.5 0.25 0.25\n"}
    files["moses.ini"] += (
        "LexicalReordering0= 1 1 1\n[feature]\n"
        "LexicalReordering num-features=3 type=wbe-msd-backward-fe path=orientations\n"
    )
    user.drop(systems.write_system(tmp_path / "system", files))
    user.type_input("a")
    search = user.session.decode_controller.replay
    sentence = search.scene(search.winning_times()[-1]).sentence
    assert "monotone -0.69 (LexicalReordering0)" in sentence
    user.show_view("derivation")
    table = user.show_panel("rule").table
    rows = map(table.get_row_texts, range(table.get_row_count()))
    scores = {name: float(score) for name, _, _, score in rows}
    assert (scores["WordPenalty0"], scores["PhrasePenalty0"]) == (0.5, 0.25)
    assert scores["total"] == round(0.75 + log(0.5) + 2 * log(0.25), 3)


def test_input_with_references_does_not_replace_a_systems_grammar(user, write, tmp_path):
    path = systems.write_system(tmp_path / "system", systems.CDEC)
    user.drop(path, write("input", "a ||| the reference\n"))
    user.show_view("search")
    assert user.result.best.text == "x"
    for rule in "X -> a ||| y", 'N ( "a" ) ||| "y"':
        rules = write("rules", rule)
        assert build_project([path, rules]).model.grammar == rules


def test_the_weights_of_lattice_features_are_not_reported_as_ignored(user, write, tmp_path):
    path = systems.write_system(tmp_path / "system", systems.CDEC)
    notes = []
    user.session.diagnostics_reported.connect(notes.extend)
    user.drop(path, write("input", "((('a',{'G':1},1),),)\n"))
    user.show_view("search")
    assert user.result.best.features["G"] == 1
    assert not [note for note in notes if "ignored" in note]
    user.drop(path, write("sentences", "a\n"))
    assert [note for note in notes if "ignored" in note and "G" in note]
