"""Converts a scene's paths and labels to a LaTeX document that requires only TikZ."""

import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import (
    QGraphicsEllipseItem,
    QGraphicsItem,
    QGraphicsLineItem,
    QGraphicsPathItem,
    QGraphicsRectItem,
    QGraphicsScene,
    QGraphicsSimpleTextItem,
)

from workbench.ui.widgets.theme import get_theme_colors

_PREAMBLE = r"""% !TEX program = PROGRAM
% pdflatex has few scripts but Latin. It warns of any other character, and prints ? for it.
\documentclass{article}
\usepackage{iftex,tikz}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \usepackage{lmodern}
  \makeatletter
  \def\UTFviii@undefined@err#1{\@latex@warning{Use xelatex for \string#1}?}
  \makeatother
\else
  \usepackage{fontspec}
  \IfFontExistsTF{FONT}{\setsansfont{FONT}[Ligatures=TeXOff]}{}
\fi
\begin{document}
\setbox0\hbox{%
"""
_POSTAMBLE = r"""}
\ifLuaTeX\let\pdfpagewidth\pagewidth\let\pdfpageheight\pageheight\fi
\pdfpagewidth\wd0 \pdfpageheight\dimexpr\ht0+\dp0\relax \hoffset-1in \voffset-1in
\shipout\box0
\end{document}
"""
_CJK_FONT, _OTHER_FONT = "Noto Sans CJK SC", "DejaVu Sans"
_LATIN_END = 0x180
_MAX_SIDE = 16_000
"""The maximum width or height in points, just below TeX's largest dimension."""
_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        **{character: f"{character}{{}}" for character in "-,<>!?"},  # Prevent ligatures.
        **dict.fromkeys(map(chr, range(ord(" "))), " "),
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        "′": r"$'$",
        "ε": r"$\varepsilon$",
        "⊔": r"$\sqcup$",
    }
)


def format_tikz_document(scene: QGraphicsScene, points_per_pixel: float) -> str:
    """Return a LaTeX document of `scene` at `points_per_pixel`, shrunk to fit `_MAX_SIDE`."""
    items = [item for item in scene.items(Qt.SortOrder.AscendingOrder) if item.isVisible()]
    scene_rect, background = scene.sceneRect(), _format_color(get_theme_colors().background)
    unit = min(points_per_pixel, _MAX_SIDE / max(scene_rect.width(), scene_rect.height(), 1))
    lines = [
        line for item in items for line in _generate_commands(item, unit, unit / points_per_pixel)
    ]
    corners = (
        f"{_format_point(scene_rect.topLeft())} rectangle {_format_point(scene_rect.bottomRight())}"
    )
    picture = "\n".join(
        [
            rf"\begin{{tikzpicture}}[x={unit:.4g}pt, y=-{unit:.4g}pt, inner sep=0pt]",
            rf"\path[fill={background}] {corners};",
            *lines,
            r"\end{tikzpicture}%",
            "",
        ]
    )
    is_latin = all(ord(character) < _LATIN_END or character == "…" for character in picture)
    is_wide = any(unicodedata.east_asian_width(character) == "W" for character in picture)
    preamble = _PREAMBLE.replace("PROGRAM", "pdflatex" if is_latin else "xelatex")
    return preamble.replace("FONT", _CJK_FONT if is_wide else _OTHER_FONT) + picture + _POSTAMBLE


def _generate_commands(item: QGraphicsItem, unit: float, font_scale: float) -> Iterator[str]:
    path = QPainterPath()
    match item:
        case QGraphicsSimpleTextItem():
            size, font = item.font().pointSizeF() * font_scale, item.font()
            style = r"\sffamily" + r"\bfseries" * font.bold()
            options = (
                rf"text={_format_color(item.brush().color())}, "
                rf"font=\fontsize{{{size:.3g}}}{{0}}{style}"
            )
            options += f", rotate={-item.rotation():g}" * bool(item.rotation())
            box = item.boundingRect()
            baseline_point = item.mapToScene(QPointF(box.center().x(), box.height() * 0.75))
            text = item.text().translate(_ESCAPES)
            yield rf"\node[anchor=base, {options}] at {_format_point(baseline_point)} {{{text}}};"
            return
        case QGraphicsLineItem():
            path.addPolygon(QPolygonF([item.line().p1(), item.line().p2()]))
        case QGraphicsRectItem():
            path.addRect(item.rect())
        case QGraphicsEllipseItem():
            path.addEllipse(item.rect())
        case QGraphicsPathItem():
            path = item.path()
        case _:
            return
    brush = QBrush() if isinstance(item, QGraphicsLineItem) else item.brush()
    if not path.isEmpty() and (
        options := ", ".join(_generate_style_options(item.pen(), brush, unit))
    ):
        yield rf"\path[{options}] {' '.join(_generate_path_segments(item.mapToScene(path)))};"


def _generate_style_options(pen: QPen, brush: QBrush, unit: float) -> Iterator[str]:
    if pen.style() != Qt.PenStyle.NoPen:
        yield f"draw={_format_color(pen.color())}, line width={pen.widthF() * unit:.2g}pt"
        yield from ["dashed"] * (pen.style() != Qt.PenStyle.SolidLine)
    if brush.style() != Qt.BrushStyle.NoBrush and (opacity := brush.color().alphaF()):
        opacity *= 1 if brush.style() == Qt.BrushStyle.SolidPattern else 0.3
        yield f"fill={_format_color(brush.color())}" + f", fill opacity={opacity:.2f}" * (
            opacity < 1
        )


def _generate_path_segments(path: QPainterPath) -> Iterator[str]:
    elements: Iterator[Any] = (path.elementAt(index) for index in range(path.elementCount()))
    for element in elements:
        point = _format_point(QPointF(element.x, element.y))
        if element.isCurveTo():
            control, end = (
                _format_point(QPointF(other.x, other.y)) for other in islice(elements, 2)
            )
            yield f".. controls {point} and {control} .. {end}"
        else:
            yield point if element.isMoveTo() else f"-- {point}"


def _format_point(point: QPointF) -> str:
    return f"({point.x():.1f},{point.y():.1f})"


def _format_color(color: QColor) -> str:
    if color.name() in ("#000000", "#ffffff"):
        return "white" if color.red() else "black"
    return f"{{rgb,255:red,{color.red()};green,{color.green()};blue,{color.blue()}}}"
