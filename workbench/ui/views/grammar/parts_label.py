"""The typeset rules that a bracketing makes, with the gaps of each virtual nonterminal."""

import html

from PySide6.QtCore import QEvent

from engine.grammar import Rule
from engine.grammar.typesetting import typeset_rule
from engine.transform import Bracketing
from workbench.statistics.virtual_rules import build_named_parts, describe_gaps
from workbench.ui.widgets.scrolling_label import ScrollingLabel
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import get_theme_colors


class PartsLabel(ScrollingLabel):
    _shown_parts: tuple[Rule, Bracketing] | None = None

    def show_parts(self, rule: Rule, tree: Bracketing) -> None:
        tree, colors, paragraphs = tree.join_roots(), get_theme_colors(), []
        self._shown_parts = rule, tree
        for index, (node, part) in enumerate(build_named_parts(rule, tree)):
            note = describe_gaps(tree, node) if index else "not split" * (len(tree.groups) == 1)
            color = (
                colors.orange
                if any(len(side.segments) > 1 for side in part.sides)
                else colors.muted
            )
            note_html = format_colored_text(note.replace(" ", "\N{NBSP}"), color)
            text = html.escape(typeset_rule(part)).replace("…", "…\N{WORD JOINER}")
            paragraphs.append(f"{text} &nbsp;{note_html}" if note else text)
        style = "margin-left: 16px; text-indent: -16px"
        self.set_markup("".join(f'<div style="{style}">{text}</div>' for text in paragraphs))

    def count_lines(self) -> int:
        return -int(
            -(self.document().size().height() - 2) // (self.fontMetrics().lineSpacing() + 1)
        )

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._shown_parts:
            self.show_parts(*self._shown_parts)
