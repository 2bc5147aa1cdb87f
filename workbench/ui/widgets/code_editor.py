"""A text editor for grammars, with line numbers, highlighting and diagnostics."""

import re
from collections.abc import Collection, Sequence

from PySide6.QtCore import QEvent, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QHelpEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QSyntaxHighlighter,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QTextEdit, QToolTip, QWidget

from engine.core.files import SPACE
from engine.generate.checks import Diagnostic
from engine.grammar.dialects.textbook_reader import ARROW_PATTERN, is_textbook_line, split_index
from engine.grammar.notation import TOKEN_PATTERN
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

_HIGHLIGHT_MARGIN_LINES = 10
_find_chunks = re.compile(f"[^{SPACE}]+").finditer
_find_textbook_tokens = re.compile(
    rf"""(?P<syntax>{ARROW_PATTERN}|[⟨⟩,|]) | (?P<comment>\#(?:\s.*)?$) | (?P<weight>\[[^\]]*\])
      | (?P<head>[^\s⟨,]+?(?=\s*{ARROW_PATTERN})) | "\S+" | [^\s,⟨⟩<>]+""",
    re.VERBOSE,
).finditer


def _to_utf16_offset(text: str, index: int) -> int:
    """Convert `index` in `text` to an offset in UTF-16 code units, which Qt uses."""
    return index if text.isascii() else len(text[:index].encode("utf-16-le", "replace")) // 2


class _Highlighter(QSyntaxHighlighter):
    """Highlights only the visible lines.

    A block's user state is the `style_version` that it was highlighted with, or -1.
    """

    lines, style_version = range(0), 0
    variable_labels: Collection[str] = ()

    def highlight_lines(self, lines: range) -> None:
        self.lines = lines
        for block in map(self.document().findBlockByNumber, lines):
            if block.isValid() and block.userState() != self.style_version:
                self.rehighlightBlock(block)

    def highlightBlock(self, text: str) -> None:
        is_visible = self.currentBlock().blockNumber() in self.lines
        self.setCurrentBlockState(self.style_version if is_visible else -1)
        if is_visible:
            self._highlight_line(text)

    def _highlight_line(self, text: str) -> None:
        palette, field_index = get_theme_colors(), 0

        def format_range(start: int, end: int, color: QColor, *, bold: bool = False) -> None:
            char_format = QTextCharFormat()
            char_format.setForeground(color)
            char_format.setFontWeight(700 if bold else 400)
            self.setFormat(
                offset := _to_utf16_offset(text, start),
                _to_utf16_offset(text, end) - offset,
                char_format,
            )

        if is_textbook_line(text):
            for token in _find_textbook_tokens(text):
                indexed = split_index(token[0])
                if token["syntax"] or token["comment"]:
                    format_range(*token.span(), palette.muted)
                elif token["weight"]:
                    format_range(*token.span(), palette.green)
                elif token["head"]:
                    format_range(*token.span(), palette.foreground, bold=True)
                elif token[0] in self.variable_labels or (
                    indexed and indexed.label in self.variable_labels
                ):
                    format_range(*token.span(), palette.blue, bold=True)
            return
        chunks = list(_find_chunks(text))
        for chunk, next_chunk in zip(chunks, [*chunks[1:], None], strict=False):
            if chunk[0].startswith("#") or (chunk is chunks[0] and chunk[0].startswith("%")):
                format_range(
                    chunk.start(), len(text), palette.muted if chunk[0][0] == "#" else palette.green
                )
                return
            if chunk[0] in ("|||", "->"):
                field_index += chunk[0] == "|||"
                format_range(*chunk.span(), palette.muted)
            elif field_index > 1:
                format_range(*chunk.span(), palette.green)
            elif next_chunk and next_chunk[0] == "->":
                format_range(*chunk.span(), palette.foreground, bold=True)
            else:
                for piece in TOKEN_PATTERN.finditer(text, *chunk.span()):
                    if not piece["word"]:
                        is_bracket = piece["open"] or piece["close"]
                        format_range(
                            *piece.span(),
                            palette.foreground if is_bracket else palette.blue,
                            bold=True,
                        )


class _Gutter(QWidget):
    def __init__(self, editor: CodeEdit) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, painter, palette = self._editor, QPainter(self), get_theme_colors()
        painter.fillRect(self.rect(), blend_colors(palette.foreground, palette.background, 0.04))
        block, line_height = editor.firstVisibleBlock(), editor.fontMetrics().height()
        while block.isValid():
            top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
            if top > self.height():
                break
            rect = QRectF(3, top, self.width() - 8, line_height)
            painter.setPen(palette.muted)
            painter.drawText(rect, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))
            if diagnostics := editor.get_diagnostics(block):
                painter.setPen(palette.orange)
                painter.drawText(
                    rect, Qt.AlignmentFlag.AlignLeft, get_diagnostic_symbol(diagnostics[0])
                )
            block = block.next()


def get_diagnostic_symbol(diagnostic: Diagnostic) -> str:
    """Return the gutter symbol for `diagnostic`, which is an error or a warning."""
    return "✗" if diagnostic.is_error else "△"


class CodeEdit(QPlainTextEdit):
    def __init__(self) -> None:
        super().__init__()
        self._diagnostics_by_line: dict[int, list[Diagnostic]] = {}
        self._diagnostics: Sequence[Diagnostic] = ()
        self._gutter, self._highlighter = _Gutter(self), _Highlighter(self.document())
        self.setTabChangesFocus(True)
        options = self.document().defaultTextOption()
        options.setTextDirection(Qt.LayoutDirection.LeftToRight)  # Even for Arabic or Hebrew.
        self.document().setDefaultTextOption(options)
        self.updateRequest.connect(lambda: self._gutter.update())
        self.updateRequest.connect(
            self._highlight_visible_lines, Qt.ConnectionType.QueuedConnection
        )
        self.blockCountChanged.connect(self._resize_gutter)
        self._apply_application_style()

    @property
    def content(self) -> str:
        """The text. `toPlainText` would replace a no-break space, which is part of a word."""
        return self.document().toRawText().replace("\u2029", "\n")

    def get_diagnostics(self, block: QTextBlock) -> list[Diagnostic]:
        return self._diagnostics_by_line.get(block.blockNumber() + 1, [])

    def show_diagnostics(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Underline `diagnostics` and show their symbols in the gutter."""
        self._diagnostics, self._diagnostics_by_line, selections = diagnostics, {}, []
        for diagnostic in diagnostics:
            for line in (line for line in diagnostic.lines if line <= self.blockCount()):
                self._diagnostics_by_line.setdefault(line, []).append(diagnostic)
                selections.append(
                    self._create_underline(self.document().findBlockByNumber(line - 1), diagnostic)
                )
        self.setExtraSelections(selections)
        self._gutter.update()

    def set_variable_labels(self, labels: Collection[str]) -> None:
        """Highlight the symbols of textbook rules that have one of `labels`."""
        if labels != self._highlighter.variable_labels:
            self._highlighter.variable_labels = labels
            self._highlighter.style_version += 1
            self._highlight_visible_lines()

    def go_to_line(self, line: int) -> None:
        self.setTextCursor(QTextCursor(self.document().findBlockByNumber(line - 1)))
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.ApplicationFontChange, QEvent.Type.PaletteChange):
            self._apply_application_style()
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._highlight_visible_lines()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            texts = [
                diagnostic.text
                for diagnostic in self.get_diagnostics(self.cursorForPosition(event.pos()).block())
            ]
            QToolTip.showText(
                event.globalPos(), format_tool_tip("; ".join(texts)) if texts else "", self
            )
            return True
        return super().viewportEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_gutter()

    def _create_underline(
        self, block: QTextBlock, diagnostic: Diagnostic
    ) -> QTextEdit.ExtraSelection:
        """Return a selection that underlines the token in `block` that `diagnostic` names.

        If the token is not found, the selection covers the whole line.
        """
        text, token_match = (
            block.text(),
            re.search(r"'(.+?)'(?=:|$)|^(\S*[\[(]\S*)|variable (\S+)", diagnostic.text),
        )
        token = (
            next(filter(None, token_match.groups()))
            if token_match
            else diagnostic.text.split()[0].strip("*")
        )
        start = text.rfind(token) if token_match and not token_match[1] else text.find(token)
        start, end = (
            (start, start + len(token))
            if start >= 0 and (token_match or not diagnostic.is_error)
            else (0, len(text))
        )
        cursor, char_format = QTextCursor(block), QTextCharFormat()
        cursor.setPosition(block.position() + _to_utf16_offset(text, start))
        cursor.setPosition(
            block.position() + _to_utf16_offset(text, end), QTextCursor.MoveMode.KeepAnchor
        )
        underline_styles = QTextCharFormat.UnderlineStyle
        char_format.setUnderlineStyle(
            underline_styles.WaveUnderline if diagnostic.is_error else underline_styles.DotLine
        )
        char_format.setUnderlineColor(get_theme_colors().orange)
        char_format.setBackground(
            blend_colors(
                get_theme_colors().orange,
                get_theme_colors().background,
                0.18 if diagnostic.is_error else 0.08,
            )
        )
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, char_format
        return selection

    def _apply_application_style(self) -> None:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(QApplication.font().pointSizeF() + 1)
        self.setFont(font)
        self._highlighter.style_version += 1
        if self.isVisible():
            self._highlight_visible_lines()
        self.show_diagnostics(self._diagnostics)
        self._resize_gutter()

    def _highlight_visible_lines(self) -> None:
        first_line = self.firstVisibleBlock().blockNumber()
        visible_line_count = self.viewport().height() // self.fontMetrics().height()
        self._highlighter.highlight_lines(
            range(
                max(first_line - _HIGHLIGHT_MARGIN_LINES, 0),
                first_line + visible_line_count + _HIGHLIGHT_MARGIN_LINES,
            )
        )

    def _resize_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance(f"✗ {max(self.blockCount(), 10)}") + 10
        self.setViewportMargins(width, 0, 0, 0)
        rect = self.contentsRect()
        self._gutter.setGeometry(rect.left(), rect.top(), width, rect.height())
