"""The styles of changed, unknown and missing words. None relies on color alone."""

import html
from collections.abc import Sequence

from PySide6.QtGui import QColor, QFontMetrics, QTextCharFormat, QTextLayout

from workbench.analysis.sentences import Mark, MarkedWord, join_marked_words
from workbench.ui.widgets.theme import get_theme_colors, make_translucent

_CONTEXT_WORD_COUNT = 2
_ELLIPSIS: MarkedWord = "…", "plain"
_UNKNOWN_OPACITY = 0.25


def format_marked_html(marked_words: Sequence[MarkedWord]) -> str:
    colors = get_theme_colors()
    fill = make_translucent(colors.orange, _UNKNOWN_OPACITY).name(QColor.NameFormat.HexArgb)
    styles: dict[Mark, str] = {
        "plain": "",
        "deleted": f"color: {colors.orange.name()}; text-decoration: line-through",
        "inserted": f"color: {colors.blue.name()}; text-decoration: underline",
        "unknown": f"background-color: {fill}; font-style: italic",
        "missing": "font-weight: bold",
    }
    return " ".join(
        f'<span style="{styles[mark]}">{html.escape(text)}</span>'
        for text, mark in join_marked_words(marked_words)
    )


def select_excerpt(
    marked_words: Sequence[MarkedWord], metrics: QFontMetrics, width: int
) -> list[MarkedWord]:
    """Return the words that fit in `width` pixels, including the first difference if possible."""

    def count_fitting_words(words: Sequence[MarkedWord]) -> int:
        remaining_width = width - metrics.horizontalAdvance(" …")
        for count, (word, _) in enumerate(words):
            if (remaining_width := remaining_width - metrics.horizontalAdvance(f"{word} ")) < 0:
                return max(count, 1)
        return len(words)

    words = list(marked_words)
    changes = (index for index, (_, mark) in enumerate(words) if mark in ("deleted", "inserted"))
    first_change, count = next(changes, 0), count_fitting_words(words)
    if count < len(words) and first_change > max(count // 2, _CONTEXT_WORD_COUNT):
        words = [_ELLIPSIS, *words[first_change - _CONTEXT_WORD_COUNT :]]
        count = count_fitting_words(words)
    return words[:count] + [_ELLIPSIS] * (count < len(words))


def lay_out_line(
    marked_words: Sequence[MarkedWord], layout: QTextLayout, *, is_colored: bool
) -> None:
    """Set `layout` to one line of `marked_words`."""
    colors, text, format_ranges = get_theme_colors(), "", []
    for words, mark in join_marked_words(marked_words):
        text_format = QTextCharFormat()
        text_format.setFontStrikeOut(mark == "deleted")
        text_format.setFontUnderline(mark == "inserted")
        text_format.setFontItalic(mark == "unknown")
        if mark == "unknown":
            text_format.setBackground(make_translucent(colors.orange, _UNKNOWN_OPACITY))
        elif is_colored and mark != "plain":
            text_format.setForeground(colors.orange if mark == "deleted" else colors.blue)
        format_range = QTextLayout.FormatRange()
        format_range.start, format_range.length = (
            _count_utf16_units(text),
            _count_utf16_units(words),
        )
        format_range.format = text_format
        format_ranges.append(format_range)
        text += f"{words} "
    layout.setText(text)
    layout.setFormats(format_ranges)
    layout.beginLayout()
    layout.createLine().setNumColumns(_count_utf16_units(text))
    layout.endLayout()


def _count_utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
