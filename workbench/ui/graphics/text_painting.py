"""Single lines of text with cached layouts. Shaping them anew would take most of a step's time."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import cast

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QFontMetricsF, QPainter, QStaticText

from workbench.replay.beam_listing import abbreviate_words
from workbench.ui.widgets.text_formatting import elide_words, force_left_to_right

ALIGN_LEFT, ALIGN_CENTER, ALIGN_RIGHT = 0.0, 0.5, 1.0
"""The fraction of the unused width that precedes the text."""

type _Coordinates = tuple[float, float, float, float]

_CACHE_SIZE, _MAX_FONT_COUNT = 8192, 16


class TextPainter:
    """Measures and draws text in one font."""

    def __init__(self, font: QFont) -> None:
        self._font, self._metrics = QFont(font), QFontMetrics(font)
        self.line_height = self._metrics.height()
        self.measure: Callable[[str], float] = lru_cache(_CACHE_SIZE)(
            QFontMetricsF(font).horizontalAdvance
        )
        self._get_layout = lru_cache(_CACHE_SIZE)(self._lay_out)

    def draw(
        self,
        painter: QPainter,
        rect: QRectF,
        text: str,
        color: QColor,
        alignment: float = ALIGN_LEFT,
    ) -> None:
        """Draw `text`, cut between words if it is wider than `rect`. `painter` has this font."""
        if not text:
            return
        left, top, width, height = cast(_Coordinates, rect.getRect())
        layout, text_width, text_height = self._get_layout(text)
        if text_width > width + 1:
            elided_text = elide_words(self._metrics, text, int(width) + 1)
            layout, text_width, text_height = self._get_layout(elided_text)
        painter.setPen(color)
        painter.drawStaticText(
            QPointF(left + (width - text_width) * alignment, top + (height - text_height) / 2),
            layout,
        )

    def fit_difference(self, words: Sequence[str], reference: Sequence[str], width: float) -> str:
        """Return the part of `words` that differs from `reference`, with the context that fits."""
        return abbreviate_words(words, reference, self.measure, width)

    def _lay_out(self, text: str) -> tuple[QStaticText, float, float]:
        layout = QStaticText(force_left_to_right(text))
        layout.setTextFormat(Qt.TextFormat.PlainText)
        layout.prepare(font=self._font)
        return layout, (size := layout.size()).width(), size.height()


_text_painters: dict[str, TextPainter] = {}


def get_text_painter(font: QFont) -> TextPainter:
    if (key := font.key()) not in _text_painters:
        if len(_text_painters) >= _MAX_FONT_COUNT:  # Resizing a chart scales its font.
            _text_painters.clear()
        _text_painters[key] = TextPainter(font)
    return _text_painters[key]


def draw_text(
    painter: QPainter, rect: QRectF, text: str, color: QColor, alignment: float = ALIGN_LEFT
) -> None:
    """Call `TextPainter.draw` for the font of `painter`."""
    get_text_painter(painter.font()).draw(painter, rect, text, color, alignment)


def format_score(score: float) -> str:
    return f"{score:z.2f}"
