"""A dialog for correcting a tree, graphically or as text."""

from collections.abc import Callable, Container
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontDatabase, QTextCursor
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLineEdit, QPlainTextEdit, QWidget

from engine.core.errors import EspalierError, InputError
from engine.corpus import Tree, parse_tree, tree_editing
from engine.extract.spans import compute_tree_spans
from workbench.reporting.tree_text import format_tree
from workbench.ui.dialogs.form import Form
from workbench.ui.graphics.tree_canvas import TreeCanvas, TreeSpec
from workbench.ui.graphics.tree_drawing import TreeDrawing
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.layouts import create_row, create_splitter
from workbench.ui.widgets.text_formatting import format_as_sentence
from workbench.ui.widgets.theme import blend_colors, get_theme_colors


class TreePicture(TreeCanvas):
    node_clicked = Signal(object)
    """Emitted with the clicked node, or with None for the background."""

    max_scale = 1.4

    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self.tree, self.selected, self._focus_node = tree, list[int](), 0
        self.show_tree(tree)

    @property
    def drawn(self) -> TreeDrawing:
        return self.tree_drawings[0]

    def show_tree(self, tree: Tree) -> None:
        """Show `tree`, unfolded around the address that was last selected."""
        self.tree, self.selected = tree, []
        self._focus_node = min(self._focus_node, len(tree) - 1)
        self.reset_folds()
        self.show_words(tree.words, ())
        self.redraw()

    def select_nodes(self, nodes: list[int]) -> None:
        self.selected, spans = nodes, compute_tree_spans(self.tree)
        self._focus_node = nodes[-1] if nodes else self._focus_node
        self.show_words(self.tree.words, {index for node in nodes for index in range(*spans[node])})
        self._update_node_styles()

    def draw(self) -> None:
        focus = [self._focus_node, *self.tree.children(self._focus_node), *self.selected]
        [layout] = self.plan_layouts(TreeSpec(self.tree, focus))
        self.tree_drawings = [TreeDrawing(self, self.tree, layout=layout)]
        self._update_node_styles()

    def get_focus_rects(self) -> list[QRectF]:
        return [self.drawn.boxes[self._focus_node]]

    def click_drawing(self, point: QPointF) -> None:
        self.node_clicked.emit(self.drawn.find_node_at(point))

    def _update_node_styles(self) -> None:
        palette = get_theme_colors()
        fill_color = blend_colors(palette.orange, palette.background, 0.2)
        for node in self.drawn.visible_nodes:
            if node in self.selected:
                self.drawn.set_node_style(node, palette.foreground, fill_color, palette.orange, 2)
            else:
                self.drawn.set_node_style(node, palette.foreground, None, None)


class TreeDialog(Form):
    """The text is authoritative. Each action rewrites it, so the text's undo stack covers them."""

    def __init__(self, parent: QWidget, tree: Tree, labels: Container[str]) -> None:
        super().__init__(parent, "Correct the Tree", "Decode It")
        self._labels = labels
        self.picture, self.text = TreePicture(tree), QPlainTextEdit(format_tree(tree))
        self.picture.setToolTip(
            "Click a node. Ctrl-click a second one to group them, or to move it."
        )
        fixed_font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed_font.setPointSizeF(self.font().pointSizeF())
        self.text.setFont(fixed_font)
        self.label = QLineEdit(placeholderText="Click a node; Ctrl-click for a second")
        self.rename, self.group, self.splice_out, self.move_under = commands = [
            create_action(self, text, partial(self._apply_operation, operation))
            for text, operation in {
                "Rename": lambda tree, node, _: tree_editing.relabel_node(tree, node, self._label),
                "Group": lambda tree, first, last: tree_editing.group_siblings(
                    tree, first, last, self._label
                ),
                "Splice Out": lambda tree, node, _: tree_editing.splice_out_node(tree, node),
                "Move": tree_editing.move_subtree,
            }.items()
        ]
        self.group.setToolTip("Group the selected siblings under a new node with the label")
        self.splice_out.setToolTip("Replace the selected node with its children")
        self.move_under.setToolTip("Move the first selected node under the second")
        undo = create_action(self, "Undo", self.text.undo, "Ctrl+Z", "undo")
        buttons = (create_tool_button(action, with_text=True) for action in (*commands, undo))
        self.form.addRow(create_row("Label", self.label, *buttons, stretch=self.label))
        self.form.addRow(
            create_splitter(Qt.Orientation.Vertical, (self.picture, 4), (self.text, 1))
        )
        self.revert_button = self.buttons.addButton(
            "Discard the Correction", QDialogButtonBox.ButtonRole.ResetRole
        )
        self.revert_button.clicked.connect(self.reject)
        self.resize(parent.window().size() * 0.85)
        self.picture.node_clicked.connect(self._select_node)
        self.text.textChanged.connect(self._on_text_changed)
        self._set_selection([])

    @property
    def tree(self) -> Tree:
        return self.picture.tree

    def get_validation_error(self) -> str | None:
        try:
            self._parse_text()
        except InputError as error:
            return f"✗ {format_as_sentence(error.cause)}."
        return None

    @property
    def _label(self) -> str:
        return "_".join(self.label.text().split()) or "X"

    def _parse_text(self) -> Tree:
        return parse_tree(self.text.toPlainText(), self._labels)

    def _on_text_changed(self) -> None:
        self.message.setText(validation_error := self.get_validation_error() or "")
        if not validation_error:
            self.picture.show_tree(self._parse_text())
            self._set_selection([])

    def _select_node(self, node: int | None) -> None:
        extends_selection = QApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        self._set_selection(
            [] if node is None else [*self.picture.selected[: bool(extends_selection)], node]
        )
        if node is not None and not extends_selection:
            self.label.setText(self.tree.labels[node])
            self.label.selectAll()
            self.label.setFocus()

    def _set_selection(self, selected: list[int]) -> None:
        self.picture.select_nodes(selected)
        for action in self.rename, self.splice_out:
            action.setEnabled(len(selected) == 1)
        self.group.setEnabled(bool(selected))
        self.move_under.setEnabled(len(selected) == 2)

    def _apply_operation(self, operation: Callable[[Tree, int, int], Tree]) -> None:
        try:
            edited_tree = operation(self.tree, self.picture.selected[0], self.picture.selected[-1])
        except EspalierError as error:
            self.message.setText(f"✗ {format_as_sentence(str(error))}.")
            return
        cursor = self.text.textCursor()
        cursor.beginEditBlock()
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.insertText(format_tree(edited_tree))
        cursor.endEditBlock()
