"""The Corpus and Coverage views, and the phrase-based search."""

import pytest
from PySide6.QtCore import Qt

from engine.extract import PRESETS
from support.window_user import CONTROL, LEFT_BUTTON
from workbench.project import examples, read_project

LINKS = (examples.DEFAULT_EXAMPLE / "links.txt").read_text()


@pytest.fixture
def view(user):
    return user.show_view("corpus")


@pytest.fixture
def links_path(user, write):
    """Open a two-pair corpus from temporary files, and return its alignment path."""
    names = "input.trees", "reference.txt", "links.txt"
    paths = [write(name, (examples.DEFAULT_EXAMPLE / name).read_text() * 2) for name in names]
    user.drop(*paths)
    return paths[2]


def click_node(user, view, label, *modifier):
    drawing = view.canvas.tree_drawing
    center = drawing.boxes[drawing.tree.labels.index(label)].center()
    user.click(view.canvas.viewport(), view.canvas.mapFromScene(center), *modifier)


def get_cell_center(view, link):
    return view.canvas.mapFromScene(view.canvas.get_cell_rect(link).center())


def get_rule_sources(view):
    return [view.pane.table.get_row_texts(row)[0] for row in range(view.pane.table.get_row_count())]


def test_tiles_show_and_compose_rules(user, view):
    click_node(user, view, "PP")
    assert str(view.pane.rule_view.rule) == "(PP [P:1] [NP:2]) ||| [1] [2]"
    assert ">with Sharon</span>" in view.pane.sentences.toHtml()
    click_node(user, view, "P", CONTROL)
    assert str(view.pane.rule_view.rule) == "(PP (P yu) [NP:1]) ||| with [1]"
    click_node(user, view, "IP", CONTROL)
    assert view.pane.rule_view.rule is None and "adjacent" in view.message.text()
    click_node(user, view, "IP")
    assert user.session.rule == user.session.grammar[0]
    click_node(user, view, "VV")
    assert "“le” – “held”" in view.message.text() and view.focus.blocking_link == (4, 1)


def test_the_lesson_steps_through_ghkm_and_an_edit_keeps_the_colors(user, view):
    captions = []
    for action_id in "lesson.ghkm", *["lesson.next"] * 4:
        user.trigger(action_id)
        user.wait()
        captions.append(view.message.text())
    assert captions[1].startswith("The span of PP is 4–5")
    assert captions[2].startswith("The words outside PP are aligned to 1–3")
    assert captions[3].startswith("VV is not a frontier node")
    assert captions[4].endswith("VP(VV(juxing) AS(le) NP₁) → held NP₁")
    assert view.pane.nodes.get_row_texts(6) == ["✓ VP", "2–3", "1,4–5"]
    user.press(Qt.Key.Key_F10, Qt.KeyboardModifier.ShiftModifier)
    assert view.message.text().startswith("Cut at IP")

    colors = {tile: view.canvas.get_tile_color(tile) for tile in view.analysis.tiling.spans}
    user.click(view.canvas.viewport(), get_cell_center(view, (4, 1)))
    assert view.stepper.is_finished and len(view.analysis.tiling.spans) == len(colors) + 1
    assert {tile: view.canvas.get_tile_color(tile) for tile in colors} == colors


def test_a_span_query_follows_the_edits_and_the_method(user, view, qtbot):
    qtbot.mousePress(view.canvas.viewport(), LEFT_BUTTON, pos=get_cell_center(view, (4, 1)))
    qtbot.mouseRelease(view.canvas.viewport(), LEFT_BUTTON, pos=get_cell_center(view, (5, 2)))
    assert view.focus.blocking_link == (3, 1) and not user.session.is_unsaved
    user.click(view.canvas.viewport(), get_cell_center(view, (3, 1)))
    assert "not a constituent" in view.message.text()
    user.choose(view.method, "Phrase pairs")
    assert str(view.focus.rule) == "X -> le huitan ||| held talks"
    user.press(Qt.Key.Key_Z, CONTROL)
    assert view.focus.blocking_link == (3, 1) and not user.session.is_unsaved


def test_binarizing_and_filtering_by_kind(user, view):
    before = get_rule_sources(view)
    user.choose(view.binarization, "left")
    assert len(get_rule_sources(view)) == len(before) + 1
    user.choose(view.binarization, "none")
    user.choose(view.pane.kind, "non-constituent (1)")
    assert get_rule_sources(view) == ["VP(VV(juxing) AS(le) NP₁)"]


def test_edits_are_saved_and_never_discarded_without_a_prompt(user, view, links_path, write):
    user.pick_file(view.compare, write("gold", LINKS * 2))
    user.click(view.canvas.viewport(), get_cell_center(view, (4, 1)))
    assert "VV(juxing)" in get_rule_sources(view) and user.window.isWindowModified()
    assert "recall 91.7%" in view.comparison.text() and "recall 83.3%" in view.comparison.text()
    view.number.setValue(2)
    user.press(Qt.Key.Key_Z, CONTROL)
    assert view.pair_index == 0 and "AER 0.0%. This" in view.comparison.text()
    user.actions["edit.redo"].trigger()
    user.open_chinese()
    user.answer("Save")
    user.answer("Overwrite")
    first, second = map(str.split, links_path.read_text().splitlines())
    assert (set(first), set(second)) == (set(LINKS.split()) - {"4-1"}, set(LINKS.split()))
    assert len(user.session.corpus) == 600


def test_an_examples_links_are_saved_elsewhere(user, view, tmp_path):
    user.click(view.canvas.viewport(), get_cell_center(view, (0, 4)))
    user.pick_file(user.actions["file.save"], tmp_path / "mine")
    assert "0-4" in (tmp_path / "mine").read_text().split() and not user.session.is_unsaved
    assert (examples.DEFAULT_EXAMPLE / "links.txt").read_text() == LINKS
    assert user.session.project.corpus.links == tmp_path / "mine"


def test_searching_and_going_to_a_rules_pairs(user, view, qtbot, chinese):
    user.open_chinese()
    lines = (chinese / "train.en").read_text().splitlines()
    tea_indices = [n for n, line in enumerate(lines) if "tea" in line.split()]
    qtbot.keyClicks(view.search.query, "tea")
    user.wait()
    user.press(Qt.Key.Key_F3)
    assert (view.pair_index, view.search.count.text()) == (
        tea_indices[1],
        f"2 of {len(tea_indices)}",
    )
    grammar = user.show_view("rules", "Table").table
    qtbot.waitUntil(lambda: "(" in grammar.kind.itemText(4))
    user.choose(grammar.kind, grammar.kind.itemText(4))
    user.click_row(grammar.table, 0)
    rule = user.session.rule
    assert "word-insertion" in grammar.table.get_row_texts(0)[-1]
    user.press(Qt.Key.Key_J, CONTROL)
    user.wait()
    assert view.isVisible() and view.focus.rule == rule and view.pair_index <= rule.examples[0]


def test_coverage_navigates_to_the_pair(user, qtbot, tmp_path):
    user.open_chinese()
    view = user.show_view("coverage")
    view.systems.check_only(["ghkm-1"])
    qtbot.keyClicks(view.systems.other, "ghkm-0\r")
    assert "'ghkm-0'" in view.systems.error.text()
    view.systems.other.setText("ghkm-1+all")
    user.press(Qt.Key.Key_Return, CONTROL)
    user.wait()
    assert [view.table.get_row_texts(n)[0] for n in range(3)] == ["phrases", "ghkm-1", "ghkm-1+all"]
    user.pick_file(view.export, tmp_path / "out", "The missing")
    *_, cause, explanation = view.missing.get_row_texts(0)
    assert cause in (tmp_path / "out").read_text()
    user.click_row(view.missing, 0)
    qtbot.keyClick(view.missing, Qt.Key.Key_Return)
    assert user.views["corpus"].isVisible() and explanation in user.views["corpus"].message.text()
    assert "changed since" not in view.summary.text()
    user.session.corpus.toggle_link(0, (0, 1))
    assert "changed since" in view.summary.text()


def test_training_and_stepping_a_phrase_based_system(user, tmp_path):
    user.open_chinese()
    user.actions["model.train"].trigger()
    dialog = user.get_dialog()
    assert not dialog.reordering.isVisible()
    user.choose(dialog.extraction.method, "Phrase pairs, as in Moses")
    assert dialog.reordering.isVisible() and dialog.reordering.isChecked()
    assert dialog.extraction.get_settings() == PRESETS["moses"]["phrases"]
    dialog.directory_field.edit.setText(str(tmp_path / "model"))
    user.click(dialog.go)
    user.wait()
    assert user.session.project.model.reordering.is_file()
    user.select_input(5)
    assert user.settings.decoder.currentData() == "phrase" and user.search.stacks.isVisible()
    user.press(Qt.Key.Key_End)
    assert " ".join(user.scene.output[1:-1]) == user.result.best.text
    user.search.stacks.repaint()
    hypothesis, area = list(user.search.stacks.items.items())[3]
    user.click(user.search.stacks, area.center().toPoint())
    assert (user.scene.action, user.scene.hypothesis) == ("EXTEND", hypothesis)
    assert user.result.best.features["distortion"] < 0
    user.settings.distortion_limit.setValue(0)
    user.wait()
    assert not user.result.best.features.get("distortion")


def test_importing_a_corpus_of_nltks(nltk_data, user, view, tmp_path):
    user.actions["file.import_corpus"].trigger()
    user.wait()
    dialog = user.get_dialog()
    dialog.directory_field.edit.setText(str(tmp_path / "imported"))
    user.click(dialog.go)
    user.wait()
    assert sorted(get_rule_sources(view)) == ["a", "a b", "b"]


def test_an_edit_during_a_save_stays_unsaved(user, view, links_path):
    corpus = user.session.corpus
    corpus.toggle_link(0, (0, 1))
    corpus.save(links_path, lambda: None)
    corpus.undo_stack.undo()
    corpus.toggle_link(0, (1, 0))
    user.wait()
    assert "0-1" in links_path.read_text().split() and corpus.is_unsaved


def test_a_project_follows_its_links_to_a_new_file(user, view, write, tmp_path):
    user.drop(joined := write("joined", "a b ||| x y ||| 0-0\n"))
    user.pick_file(user.actions["file.save_project_as"], tmp_path / "project.toml")
    user.session.corpus.toggle_link(0, (1, 1))
    user.pick_file(user.actions["file.save_alignments"], tmp_path / "new")
    assert read_project(tmp_path).corpus.read()[0].links == ((0, 0), (1, 1))
    assert joined.read_text().endswith("0-0\n")
