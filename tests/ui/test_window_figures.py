"""Tests of figure export."""

import json
import re
import shutil
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QGraphicsScene

from workbench.project import examples
from workbench.ui.graphics.canvas import create_scene_figure
from workbench.ui.graphics.figure_export import write_figure
from workbench.ui.graphics.plot import Plot, Series


def save_figure(user, widget, path, output_format=None):
    name = f"Save as {(output_format or path.suffix[1:]).upper()}…"
    user.pick_file(next(action for action in widget.actions() if action.text() == name), path)
    return path


def read_svg_texts(svg):
    root = ElementTree.parse(svg).getroot()
    assert root.find(".//{*}image") is None
    return ["".join(text.itertext()).strip() for text in root.iterfind(".//{*}text")]


def test_a_tree_is_saved_whole_in_each_format(user, tmp_path):
    tree = user.search.tree
    tree.setFixedSize(100, 80)
    user.wait()
    before, size = tree.viewport().grab().toImage(), tree.create_figure().size
    assert {"IP", "Bushi", "huitan"} <= set(
        read_svg_texts(save_figure(user, tree, tmp_path / "a.svg"))
    )
    assert QImage(str(save_figure(user, tree, tmp_path / "a.png"))).size() == size * 3
    pdf = save_figure(user, tree, tmp_path / "a.pdf", "svg").read_bytes()
    page = map(float, re.search(rb"/MediaBox \[0 0 (\S+) (\S+)\]", pdf).groups())
    points = [side * 72 / tree.logicalDpiX() for side in size.toTuple()]
    assert list(page) == pytest.approx(points, abs=1)
    assert b"/Subtype /Image" not in pdf
    assert tree.viewport().grab().toImage() == before


def test_a_chart_is_saved_as_lines_and_text(user, tmp_path):
    user.open_example("hiero-de")
    user.timeline.go_to(60)
    assert {"GLUE", "北韩"} <= set(
        read_svg_texts(save_figure(user, user.search.triangle, tmp_path / "a.svg"))
    )


def test_a_plot_is_saved_with_its_axes_and_legend(user, qtbot, tmp_path):
    plot = Plot("Words", "Depth")
    plot.setParent(user.window)
    plot.resize(400, 300)
    plot.show_series([Series("<b>&amp;", [1, 2, 3], [2, 3, 5])])
    with qtbot.waitExposed(user.window):
        plot.show()
    texts = read_svg_texts(save_figure(user, plot.viewport.parent(), tmp_path / "a.svg"))
    assert {"Words", "Depth", "3"} <= set(texts)
    assert "<b>&amp;" in "".join(texts)


def test_a_huge_drawing_is_scaled_and_not_cropped(qapp, tmp_path):
    scene = QGraphicsScene()
    scene.addRect(30_000, 0, 400, 400, brush=QColor("red"))
    write_figure(create_scene_figure(scene, QRectF(0, 0, 30_400, 400)), tmp_path / "a.png", "png")
    image = QImage(str(tmp_path / "a.png"))
    assert (image.width(), image.pixelColor(7950, 50).name()) == (8000, "#ff0000")


SPECIAL_CHARACTERS = r"a_b 50% \input{x} $&#~^ <b> -- ?` é"


@pytest.fixture
def hostile(write):
    words = " ".join(map(json.dumps, SPECIAL_CHARACTERS.split())).replace(r"\u00e9", "é")
    rules = f"S -> [A] 北韩 ||| [A] ok\nA -> a ||| {words}"
    return [write("input", "a 北韩"), "--grammar", write("grammar", rules)]


def test_tikz_escapes_special_characters(espalier, hostile, tmp_path):
    espalier("draw", *hostile, "-o", "a.tex")
    tex = (tmp_path / "a.tex").read_text(encoding="utf-8")
    assert {r"a\_b", r"50\%", r"\textbackslash{}input\{x\}", "北韩"} <= set(
        re.findall(r"\) \{(.*)\};", tex)
    )
    espalier("draw", *hostile, "-o", "a.svg")
    assert set(SPECIAL_CHARACTERS.split()) <= set(read_svg_texts(tmp_path / "a.svg"))
    assert "must end in" in espalier("draw", *hostile, "-o", "a.gif", fails=True).stderr


@pytest.mark.parametrize("program", ["pdflatex", "xelatex", "lualatex"])
def test_tikz_compiles(espalier, hostile, tmp_path, program):
    if not (shutil.which(program) and shutil.which("pdftotext")):
        pytest.skip(f"{program} or pdftotext is not installed")
    espalier("draw", *hostile, "-o", "a.tex")
    subprocess.run([program, "-halt-on-error", "a.tex"], cwd=tmp_path, check=True, input=b"")
    text = subprocess.check_output(["pdftotext", "a.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    # A font's glyph may map to several code points, and pdftotext may emit any of them.
    text = unicodedata.normalize("NFKC", text.replace("\N{NON-BREAKING HYPHEN}", "-"))
    assert set(SPECIAL_CHARACTERS.split()) <= set(text.split())
    assert text.count("\f") == 1


def count_pdf_pages(pdf):
    return len(re.findall(rb"/Type /Page\b", pdf.read_bytes()))


def test_slides_have_a_page_for_each_step(user, espalier, tmp_path):
    user.pick_file(user.actions["export.slides"], tmp_path / "a.pdf", "The search")
    assert count_pdf_pages(tmp_path / "a.pdf") == user.timeline.last_step + 1
    user.pick_file(user.actions["export.slides"], tmp_path / "b.pdf", "The derivation")
    assert count_pdf_pages(tmp_path / "b.pdf") == len(user.result.derivation)
    directory = examples.EXAMPLES_DIRECTORY / "hiero-de"
    arguments = [directory / "input.txt", "--project", directory]
    espalier("draw", *arguments, "--figure", "search", "--steps", "-o", "c.pdf")
    assert count_pdf_pages(tmp_path / "c.pdf") == len(
        espalier("trace", *arguments).stdout.splitlines()
    )
