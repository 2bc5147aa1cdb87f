"""Word lattices in the window."""

from itertools import combinations

import pytest

from engine.search import DECODERS
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay import replay
from workbench.ui.debugger.search_page import SearchPage
from workbench.ui.debugger.timeline import Timeline

PROJECT = examples.EXAMPLES_DIRECTORY / "speech-lattice"


def get_highlighted_words(view):
    drawing = view.drawing
    return [
        " ".join(drawing.lattice.graph.arcs[index].word for index in sorted(indices))
        for indices in (drawing.current_arcs, drawing.earlier_arcs)
    ]


@pytest.mark.parametrize("name", DECODERS)
def test_every_step_highlights_the_source_of_its_hypothesis(qtbot, name):
    project = read_project(PROJECT)
    translator = load_translator(project.model, parsing=project.decode.parsing)
    [best], recording = translator.record(project.decode.input.read_text().split("\n")[1], name)
    search = replay(recording, translator.grammar)
    for time in search.get_all_times():
        scene = search.scene(time)
        current, earlier = search.collect_arcs(scene.hypothesis)
        arcs = [search.word_lattice.graph.arcs[index] for index in sorted((*current, *earlier))]
        assert all(left.end <= right.start for left, right in combinations(arcs, 2))
        assert "|" not in scene.sentence
    qtbot.addWidget(page := SearchPage(Timeline()))
    page.load(search)
    page.show()
    page.timeline.go_to(page.timeline.slider.maximum())
    drawing = page.lattice_view.drawing
    highlighted = sorted({*drawing.current_arcs, *drawing.earlier_arcs})
    assert tuple(drawing.lattice.graph.arcs[index] for index in highlighted) == best.path
    labels = map(drawing.get_label_rect, range(len(drawing.lattice.graph.arcs)))
    assert not any(first.intersects(second) for first, second in combinations(labels, 2))
    assert page.create_figure().size.height() > page.main_view.create_figure().size.height()


def test_a_lattice_is_opened_stepped_reweighted_and_typed(user, write):
    user.open_example("speech-lattice")
    user.show_view("search")
    view = user.search.lattice_view
    user.search.timeline.go_to(5)
    assert "“house” for “casa”, after a jump of 2 words" in user.scene.sentence
    assert get_highlighted_words(view) == ["casa", "vamos a ver la blanca"]
    derivation_view = user.show_view("derivation")
    assert get_highlighted_words(derivation_view.lattice_view)[1] == "vamos a ver la casa blanca"

    user.show_view("search")
    user.panels["weights"].sliders["lattice"].number.setValue(30)
    user.wait()
    assert user.header_text == "we go have the white hunt"

    user.type_input("((('casa',2.5,1),('caza',0.1,1),),)")
    assert "lattice-values" in user.session.decode_controller.failure.message
    user.choose(user.settings.lattice_values, "costs")
    assert (user.header_text, view.isVisible()) == ("hunt", True)
    user.drop(write("dropped", "((('gato',1,1),),)"))
    assert user.header_text == "cat"
    user.type_input("la casa")
    assert (user.header_text, view.isVisible()) == ("the house", False)


def test_the_scores_of_rules_include_their_arcs(user):
    user.open_example("speech-lattice")
    user.type_input("((('gato',-2,1),),)")
    user.show_view("derivation")
    table = user.show_panel("rule").table
    total, arc, *terms = map(table.get_row_texts, range(table.get_row_count()))
    assert (arc[0], float(arc[1])) == ("lattice", -2)
    assert float(total[3]) == pytest.approx(sum(float(row[3]) for row in (arc, *terms)), abs=0.01)
    used_rules = user.show_panel("used_rules")
    score, _ = used_rules.get_row_texts(used_rules.get_row_count() - 1)
    assert float(score) == pytest.approx(float(total[3]), abs=0.001)
