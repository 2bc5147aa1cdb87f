"""The Align view."""

import shutil

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from engine.grammar import read_grammar
from workbench.aligning import PRIORS
from workbench.project import CorpusFiles, read_project, write_project


@pytest.fixture
def view(user, chinese, tmp_path):
    user.drop(*(shutil.copy(chinese / f"train.{n}", tmp_path) for n in ("zh.trees", "en", "links")))
    return user.show_view("align")


def run_learning(user, view, method):
    user.choose(view.form.method, method)
    view.run.trigger()
    user.wait()
    user.qtbot.waitUntil(lambda: not user.session.decoder_queue.is_busy, timeout=30_000)


def test_an_itg_is_learned_shown_compared_and_exported(user, view, tmp_path):
    assert view.pair_page.alignment.links == user.session.corpus.content[0].links
    run_learning(user, view, "Phrasal ITG")
    assert [len(series.xs) for series in view.plot.series] == [10, 10]
    user.choose((page := view.pair_page).layer, "Best tree")
    user.wait()
    assert page.itg.analysis.tree[0].cell[1] == len(user.session.corpus.content[0].source)
    user.choose(page.layer, "Pruned cells")
    user.wait()
    cell_center = page.itg.mapFromScene(page.itg.grid.area((1, 2), (2, 3)).center())
    user.click(page.itg.viewport(), cell_center)
    assert page.itg.corner == (1, 2) and "pruning keeps" in page.message.text()

    view.priors_page.compare.trigger()
    user.wait()
    assert view.priors_page.table.get_row_count() == len(PRIORS)
    before = (path := user.session.project.corpus.target).read_text()
    view.export_table.trigger()
    user.get_dialog(QFileDialog).setOption(QFileDialog.Option.DontConfirmOverwrite)
    user.pick_file(None, path)
    assert "also an input" in user.get_dialog(QMessageBox).text() and path.read_text() == before
    user.answer("OK")
    user.pick_file(view.export_table, tmp_path / "table")
    sizes = view.priors_page.table.get_row_texts(len(PRIORS) - 1)
    assert sizes[:2] == ["1e-09", f"{len(read_grammar(tmp_path / 'table')):,}"]
    view.compare.trigger()
    user.wait()
    comparison = user.views["corpus"].comparison
    assert comparison.isVisible() and f"AER {view.table.get_row_texts(0)[2]}" in comparison.text()


def test_em_trees_reach_the_corpus_view(user, view, tmp_path):
    run_learning(user, view, "EM binarization")
    assert view.pair_page.forest.parts and view.preferences.get_row_count()
    view.compare.trigger()
    tree = user.views["corpus"].analysis.pair.tree
    assert tree == view.version.trees[0] != user.session.corpus.content[0].tree
    user.pick_file(view.use, tmp_path / "trees")
    assert user.session.corpus.content[0].tree == tree and view.versions
    for name in "trees", "train.en", "train.links":
        (tmp_path / name).write_text("".join((tmp_path / name).read_text().splitlines(True)[:9]))
    user.session.corpus.load(user.session.project.corpus)
    user.wait()
    assert not view.versions


def test_an_unaligned_corpus_is_aligned(user, view, chinese, tmp_path):
    user.session.corpus.load(CorpusFiles(chinese / "train.zh.trees", chinese / "train.en"))
    user.wait()
    write_project(user.session.project, tmp_path)
    assert read_project(tmp_path).corpus == user.session.project.corpus
    run_learning(user, view, "Re-alignment")
    assert "both trees and word links" in view.message.text() and view.run.isEnabled()
    assert "not aligned" in view.pair_page.message.text()
    run_learning(user, view, "Word alignment")
    shown_links = view.pair_page.alignment.links
    user.pick_file(view.use, tmp_path / "links")
    assert user.session.project.corpus.links == tmp_path / "links"
    assert user.session.corpus.content[0].links == shown_links != () and len(view.versions) == 1


def test_the_plot_is_live_and_stopping_leaves_no_version(user, view):
    user.choose(view.form.method, "Word ITG")
    view.form.boxes["rounds"].setValue(1000)
    view.run.trigger()
    user.qtbot.waitUntil(lambda: bool(view.plot.series), timeout=30_000)
    view.stop.trigger()
    assert not view.versions and view.run.isEnabled() and "Stopped" in view.message.text()
