"""Exports a figure as SVG, PDF, PNG or TikZ, and a sequence of figures as PDF slides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QPointF, QRect, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication, QGraphicsItem, QGraphicsScene, QWidget

from engine.core.errors import EspalierError
from engine.core.files import FilePath, open_output
from workbench.ui.graphics.tikz import format_tikz_document
from workbench.ui.widgets.controls import create_action
from workbench.ui.widgets.prompts import prompt_for_output_file
from workbench.ui.widgets.theme import derive_font, get_theme_colors

_POINTS_PER_INCH = 72
_PNG_SCALE, _MAX_PNG_SIDE = 3, 8000
_SLIDE_SIZE, _SLIDE_MARGINS = QSize(1280, 720), QMarginsF(32, 24, 32, 24)
_MAX_SLIDE_SCALE = 1.8


class Figure(NamedTuple):
    size: QSize
    paint: Callable[[QPainter], object]
    scene: QGraphicsScene | None = None
    """The scene that `paint` renders, if any."""


def add_save_actions(
    widget: QWidget, create_figure: Callable[[], Figure], *, as_tikz: bool = False
) -> None:
    """Add a context menu to `widget` that saves the result of `create_figure` in each format."""

    def save_to_path(path: Path, output_format: str) -> None:
        suffix = path.suffix[1:].lower()
        write_figure(create_figure(), path, suffix if suffix in format_names else output_format)

    format_names = {"svg": "SVG", "pdf": "PDF", "png": "PNG"} | ({"tex": "TikZ"} if as_tikz else {})
    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    for output_format, name in format_names.items():
        name_filters = {f"{name} (*.{output_format})": output_format}
        prompt_for_path = partial(
            prompt_for_output_file,
            widget,
            "Save the Figure",
            f"figure.{output_format}",
            name_filters,
            save_to_path,
        )
        widget.addAction(create_action(widget, f"Save as {name}…", prompt_for_path))


def write_figure(figure: Figure, path: FilePath, output_format: str) -> None:
    data = _RENDERERS[output_format](figure, _get_screen_dpi())
    with open_output(path) as stream:
        stream.write(data)


def write_slides(slides: Iterable[tuple[Figure, Sequence[str]]], path: FilePath) -> int:
    """Write a PDF page per figure and caption in `slides` to `path`, and return the page count."""
    buffer, page_count = QBuffer(), 0
    with QPainter(device := _create_pdf_writer(buffer, _SLIDE_SIZE, _get_screen_dpi())) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for page_count, (figure, caption_lines) in enumerate(slides, 1):
            if page_count > 1:
                device.newPage()
            _paint_slide(painter, figure, caption_lines, page_count)
    with open_output(path) as stream:
        stream.write(buffer.data().data())
    return page_count


def _paint_slide(
    painter: QPainter, figure: Figure, caption_lines: Sequence[str], page_number: int
) -> None:
    page_rect = QRectF(QPointF(), _SLIDE_SIZE).marginsRemoved(_SLIDE_MARGINS)
    painter.setFont(derive_font(QApplication.font(), scale=1.4))
    line_height = painter.fontMetrics().lineSpacing()
    figure_rect = page_rect.adjusted(0, 0, 0, -line_height * (len(caption_lines) + 1.5))
    painter.fillRect(QRect(QPoint(), _SLIDE_SIZE), get_theme_colors().background)
    painter.setPen(get_theme_colors().foreground)
    caption_rect = QRectF(
        figure_rect.bottomLeft() + QPointF(0, line_height / 2),
        QPointF(page_rect.right(), _SLIDE_SIZE.height()),
    )
    painter.drawText(caption_rect, Qt.TextFlag.TextWordWrap, "\n".join(caption_lines))
    painter.drawText(page_rect, Qt.AlignmentFlag.AlignRight, str(page_number))
    size = QSizeF(figure.size)
    scale = min(
        figure_rect.width() / size.width(), figure_rect.height() / size.height(), _MAX_SLIDE_SCALE
    )
    painter.save()
    painter.translate(figure_rect.center() - QPointF(size.width(), size.height()) * scale / 2)
    painter.scale(scale, scale)
    painter.setFont(QApplication.font())
    with _disable_pixmap_caches(figure.scene):
        figure.paint(painter)
    painter.restore()


def _get_screen_dpi() -> int:
    """Return the screen's resolution. Text is laid out for it, so every device must use it."""
    return round(QApplication.primaryScreen().logicalDotsPerInchX())


def _render_svg(figure: Figure, dpi: int) -> bytes:
    buffer, device = QBuffer(), QSvgGenerator()
    device.setOutputDevice(buffer)
    device.setResolution(dpi)
    device.setSize(figure.size)
    device.setViewBox(QRect(QPoint(), figure.size))
    _paint_figure(figure, device)
    return bytes(buffer.data().data())


def _render_pdf(figure: Figure, dpi: int) -> bytes:
    _paint_figure(figure, _create_pdf_writer(buffer := QBuffer(), figure.size, dpi))
    return bytes(buffer.data().data())


def _create_pdf_writer(buffer: QBuffer, size: QSize, dpi: int) -> QPdfWriter:
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    device, size_in_points = QPdfWriter(buffer), QSizeF(size) * (_POINTS_PER_INCH / dpi)
    device.setResolution(dpi)
    exact_match = QPageSize.SizeMatchPolicy.ExactMatch
    device.setPageSize(QPageSize(size_in_points, QPageSize.Unit.Point, "", exact_match))
    device.setPageMargins(QMarginsF())
    return device


def _render_png(figure: Figure, _: int) -> bytes:
    scale = min(_PNG_SCALE, _MAX_PNG_SIDE / max(figure.size.width(), figure.size.height()))
    buffer, image = QBuffer(), QImage(figure.size * scale, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    image.setDevicePixelRatio(scale)
    _paint_figure(figure, image)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def _render_tikz(figure: Figure, dpi: int) -> bytes:
    if figure.scene is None:
        raise EspalierError("only trees, derivations and grids can be written as TikZ")
    return format_tikz_document(figure.scene, _POINTS_PER_INCH / dpi).encode()


_RENDERERS = {"svg": _render_svg, "pdf": _render_pdf, "png": _render_png, "tex": _render_tikz}


def _paint_figure(figure: Figure, device: QPaintDevice) -> None:
    with _disable_pixmap_caches(figure.scene), QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        figure.paint(painter)


@contextmanager
def _disable_pixmap_caches(scene: QGraphicsScene | None) -> Iterator[None]:
    """Temporarily stop the item caches and pyqtgraph markers of `scene` from rasterizing."""
    items: list[Any] = scene.items() if scene else []
    cache_modes = [item.cacheMode() for item in items]

    def set_item_mode(item: Any, mode: QGraphicsItem.CacheMode, is_exporting: bool) -> None:
        item.setCacheMode(mode)
        if hasattr(item, "setExportMode"):
            item.setExportMode(is_exporting, {"antialias": True})

    for item in items:
        set_item_mode(item, QGraphicsItem.CacheMode.NoCache, True)
    try:
        yield
    finally:
        for item, mode in zip(items, cache_modes, strict=True):
            set_item_mode(item, mode, False)
