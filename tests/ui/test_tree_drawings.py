"""Folded trees, the word strip and the hypergraph, as widgets without a window."""

from itertools import combinations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGraphicsSimpleTextItem

from engine.corpus import parse_tree
from engine.grammar import read_grammar
from engine.search import Translator
from workbench.choosing import chooser
from workbench.queries.forest_queries import Position, build_choices
from workbench.replay.scene import Scene, Shade
from workbench.ui.components.derivation_player import DerivationPlayer
from workbench.ui.debugger.source_tree import SourceTree
from workbench.ui.dialogs.tree_dialog import TreePicture
from workbench.ui.views.decode.hypergraph_canvas import HypergraphCanvas

WORDS = [f"word{index}" for index in range(40)]


def format_subtree(words):
    if len(words) == 1:
        return f"(N {words[0]})"
    middle = max(len(words) // 3, 1)
    return f"(P {format_subtree(words[:middle])} {format_subtree(words[middle:])})"


TREE = parse_tree(format_subtree(WORDS))


def show_widget(qtbot, widget, width=600, height=300):
    qtbot.addWidget(widget)
    widget.resize(width, height)
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def list_labels(scene):
    return [item for item in scene.items() if isinstance(item, QGraphicsSimpleTextItem)]


def get_visible_rect(canvas):
    return canvas.mapToScene(canvas.viewport().rect()).boundingRect()


def click_rect(qtbot, canvas, rect):
    point = canvas.mapFromScene(rect.center())
    qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=point)


def check_legibility(canvas, *required_rects):
    assert canvas.transform().m11() >= 1
    assert all(map(get_visible_rect(canvas).contains, required_rects))
    rects = [label.sceneBoundingRect() for label in list_labels(canvas.drawing)]
    glyph_rects = [rect.adjusted(0, rect.height() / 5, 0, -rect.height() / 5) for rect in rects]
    assert not any(first.intersects(second) for first, second in combinations(glyph_rects, 2))


def test_the_source_tree_follows_each_node(qtbot):
    canvas = show_widget(qtbot, SourceTree())
    for node in range(0, len(TREE), 3):
        shades = [Shade.BLACK] * node + [Shade.WHITE] * (len(TREE) - node)
        canvas.show_step(TREE, Scene("", "", "", 0, -1, shades, [node], None, [], (), None))
        [drawing] = canvas.tree_drawings
        assert drawing.folds and {node, *TREE.children(node)} <= drawing.visible_nodes
        check_legibility(canvas, drawing.boxes[node])
        marked_words = [WORDS[index] for index in sorted(canvas.word_strip.marked.roles)]
        assert tuple(marked_words) == TREE.get_words(node)


def test_a_click_unfolds_and_a_figure_is_whole(qtbot):
    picture = show_widget(qtbot, TreePicture(TREE))
    qtbot.waitUntil(lambda: picture.sceneRect().width() <= picture.width())
    node = min(picture.drawn.folds)
    click_rect(qtbot, picture, picture.drawn.boxes[node + 1])
    assert set(TREE.children(node)) <= picture.drawn.visible_nodes
    folds, figure = picture.drawn.folds, picture.create_figure()
    assert sorted(label.text() for label in list_labels(figure.scene)) == sorted(TREE.labels)
    assert picture.drawn.folds == folds != {}
    picture.toggle_overview()
    assert not picture.drawn.folds and get_visible_rect(picture).contains(picture.sceneRect())
    picture.toggle_overview()
    picture.word_strip.word_clicked.emit(39)
    check_legibility(picture, picture.drawn.boxes[len(TREE) - 1])
    assert len(TREE) - 1 in picture.drawn.visible_nodes


def test_each_step_of_a_long_derivation_is_in_view(qtbot, write):
    rules = [
        "(P [N:1] [N:2]) ||| [2] [1]",
        "(P [N:1] [P:2]) ||| [1] [2]",
        "(P [P:1] [P:2]) ||| [2] [1]",
    ]
    rules += [f"(N {word}) ||| {word.upper()}" for word in WORDS]
    derivation = Translator(read_grammar(write("grammar", "\n".join(rules)))).translate(TREE).steps
    player = show_widget(qtbot, DerivationPlayer(), 800, 450)
    player.load(derivation)
    word_steps = [
        (index, step.rule) for index, step in enumerate(derivation.steps, 1) if not step.rule.rank
    ]
    assert len(word_steps) == len(WORDS)
    for step_count, rule in word_steps[::3]:
        player.stepper.go_to(step_count)
        [source_word], [target_word] = (side.words for side in rule.sides)
        for canvas, texts in (
            (player.trees, [source_word, target_word]),
            (player.rule_tree, [f"N: {source_word}"]),
        ):
            rects = {item.text(): item.sceneBoundingRect() for item in list_labels(canvas.drawing)}
            check_legibility(canvas, *(rects[text] for text in texts))
        assert player.trees.word_strip.marked.roles.keys() == {WORDS.index(source_word)}
        assert f"N({source_word}) → {target_word}" in player.sentence.text()


def test_the_hypergraph_counts_and_pages_its_omitted_edges(qtbot, write):
    rules = [f"S -> [A:1] [B:2] ||| [2] t{index} [1] ||| {1 / (index + 2)}" for index in range(30)]
    grammar = read_grammar(write("grammar", "\n".join([*rules, "A -> a ||| x", "B -> b ||| y"])))
    choices = build_choices(chooser(Translator(grammar), "a b"), Position())
    canvas = show_widget(qtbot, HypergraphCanvas(), 800, 300)
    canvas.edge_selected.connect(canvas.select_edge)
    canvas.show_choices(choices)
    canvas.select_edge(choices.current_index)
    assert sum(item.text().startswith("✓") for item in list_labels(canvas.drawing)) == 1
    with qtbot.waitSignal(canvas.tail_requested) as signal:
        click_rect(qtbot, canvas, canvas.graph_layout.tails[choices.tails[0][0].node].rect)
    assert choices.nodes[signal.args[1]].name == "A[0,1]"
    shown_indices = []
    while True:
        shown_indices += canvas.graph_layout.cards
        check_legibility(canvas, canvas.drawing.itemsBoundingRect())
        if not (remaining_count := len(rules) - len(shown_indices)):
            break
        labels = list_labels(canvas.drawing)
        marker = max(labels, key=lambda item: (item.text().startswith("+"), item.y()))
        assert marker.text().startswith(f"+{remaining_count} hyperedge")
        click_rect(qtbot, canvas, marker.sceneBoundingRect())
    assert shown_indices == list(range(len(rules)))
    figure = canvas.create_figure()
    figure_texts = {item.text() for item in list_labels(figure.scene)}
    assert {f"S → ⟨A₁ B₂, B₂ t{index} A₁⟩" for index in range(len(rules))} <= figure_texts
