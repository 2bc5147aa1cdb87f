"""A reference card for the notations of the editor, shown in a separate window."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QWidget

from workbench.ui.widgets.code_editor import CodeEdit

CARD = """\
# As in a textbook: equal indices link nonterminals, and a comma separates the two sides.
S -> NP1 VP2, NP1 wa VP2 [0.1]
NP → ⟨tea, ocha⟩ | ⟨I, watashi⟩

# The native notation: head -> source ||| target ||| probability or features (cost=-2)
S -> [NP] [VP] ||| [NP] wa [VP] ||| 0.9

# Where labels repeat, numbers say which belong together.
NP -> [NP:1] of [NP:2] ||| [2] no [1] ||| 0.1

# Either side may be empty. A word with ( ) [ ] or " goes in quotes.
DT -> the |||
NP -> "(" [NP] ")" ||| [NP]

# Either side may be a tree, and have labels of its own.
(VP (V misses) [NP:1]) ||| (GV (V manque) (GP (P à) [GN:1]))

# In a tree-adjoining grammar, a linked label is a node that takes adjunction, and ! makes
# that obligatory. An auxiliary tree has [...] under its foot.
(S [NP:1] ([VP:2] (V sleeps))) ||| (S [1] ([VP:2] (V dort)))
(VP (ADV often) (VP [...])) ||| (VP (VP [...]) (ADV souvent))

# The start is the first rule's head, unless a line names another.
%start S
"""


def show_notation(parent: QWidget) -> None:
    editor = CodeEdit()
    editor.setParent(parent, Qt.WindowType.Window)
    editor.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    editor.setWindowTitle("Notation")
    editor.setPlainText(CARD)
    editor.set_variable_labels({"NP", "VP"})
    editor.setReadOnly(True)
    size = QSize(
        editor.fontMetrics().horizontalAdvance("x" * 100), editor.fontMetrics().height() * 28
    )
    editor.resize(size.boundedTo(parent.size()))
    editor.show()
