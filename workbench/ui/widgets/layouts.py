"""Factories for rows, columns, panels and splitters."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QSplitter,
    QVBoxLayout,
    QWidget,
)


def create_row(
    *items: QWidget | QBoxLayout | str | None, stretch: QWidget | None = None
) -> QBoxLayout:
    """Return a horizontal layout of `items`. A string becomes a label, and None a spacer."""
    return _fill_layout(QHBoxLayout(), items, stretch)


def create_column(
    *items: QWidget | QBoxLayout | str | None, stretch: QWidget | None = None
) -> QBoxLayout:
    return _fill_layout(QVBoxLayout(), items, stretch)


def create_panel(layout: QBoxLayout, widget: QWidget | None = None, margin: int = 6) -> QWidget:
    """Set `layout` with `margin` on `widget`, or on a new widget, and return that widget."""
    widget = widget or QWidget()
    layout.setContentsMargins(margin, margin, margin, margin)
    widget.setLayout(layout)
    return widget


def create_splitter(orientation: Qt.Orientation, *panes: tuple[QWidget, int]) -> QSplitter:
    """Return a splitter of `panes`, each of which is a widget and its stretch factor."""
    splitter = QSplitter(orientation)
    splitter.setChildrenCollapsible(False)
    for index, (widget, stretch_factor) in enumerate(panes):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, stretch_factor)
    splitter.setSizes([1000 * stretch_factor for _, stretch_factor in panes])
    return splitter


def _fill_layout(
    layout: QBoxLayout, items: Sequence[QWidget | QBoxLayout | str | None], stretch: QWidget | None
) -> QBoxLayout:
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QBoxLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(QLabel(item) if isinstance(item, str) else item, int(item is stretch))
    return layout
