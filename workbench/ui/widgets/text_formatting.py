"""Prepares text for display. User text is never parsed as markup."""

import html
import re
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
)

from workbench.reporting.word_diff import diff_words
from workbench.ui.widgets.theme import get_theme_colors

_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u200c]+")
_search_notation = re.compile(r"\|\|\||->|[→⟨]|\[\S+\]|^\(|“").search
_LEFT_TO_RIGHT_MARK = "\N{LEFT-TO-RIGHT MARK}"
_ELLIPSIS = "…"


def elide_words(metrics: QFontMetrics, text: str, width: int) -> str:
    """Return `text`, cut to `width` pixels between words unless its first word is too wide."""
    elided = metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if elided == text or (end := text.rfind(" ", 0, len(elided))) < len(elided) // 2:
        return elided
    return text[:end] + _ELLIPSIS


def format_tool_tip(text: str) -> str:
    """Return `text` as escaped rich text, because Qt guesses whether a tool tip is markup."""
    return f"<qt>{html.escape(text)}</qt>"


def force_left_to_right(text: str) -> str:
    """Return `text` with direction marks that lay out notation left to right in any script.

    A plain sentence is returned unchanged.
    """
    if text.isascii() or not (_search_notation(text) and _RIGHT_TO_LEFT.search(text)):
        return text
    return _LEFT_TO_RIGHT_MARK + _RIGHT_TO_LEFT.sub(rf"\g<0>{_LEFT_TO_RIGHT_MARK}", text)


def strip_cli_flags(message: str) -> str:
    """Return `message` without its parenthesized command-line flags."""
    return re.sub(r" \(--[^()]*\)", "", message)


def format_as_sentence(message: str) -> str:
    """Return `message` capitalized and without its command-line flags."""
    return strip_cli_flags(message[:1].upper() + message[1:])


def format_colored_text(text: str, color: QColor) -> str:
    """Return HTML that shows `text` in `color`."""
    return f'<span style="color: {color.name()}">{html.escape(text)}</span>'


def format_highlighted_span(words: Sequence[str], start: int, end: int, color: QColor) -> str:
    """Return HTML for `words`, with `words[start:end]` in bold and in `color`."""
    before, inside, after = (
        html.escape(" ".join(part)) for part in (words[:start], words[start:end], words[end:])
    )
    return f'{before} <b style="color: {color.name()}">{inside}</b> {after}'


def format_word_diff(before: str, after: str) -> tuple[str, str]:
    """Return HTML for `before` and `after`: deletions struck out, insertions underlined."""
    styles = (
        f"color: {get_theme_colors().orange.name()}; text-decoration: line-through",
        f"color: {get_theme_colors().blue.name()}; text-decoration: underline",
    )
    before_html, after_html = (
        " ".join(
            f'<span style="{style * is_changed}">{html.escape(words)}</span>'
            for words, is_changed in side
        )
        for side, style in zip(diff_words(before, after), styles, strict=True)
    )
    return before_html, after_html
