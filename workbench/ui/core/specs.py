"""The records that declare a view and a sidebar panel."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from PySide6.QtWidgets import QWidget

from workbench.ui.core.context import Predicate, WindowContext, has_grammar
from workbench.ui.core.view import View


class Workspace(Enum):
    """A value is the title, the name of the icon and the shortcut."""

    START = "Start", "home-outline", "Ctrl+Shift+H"
    DATA = "Data", "text-box-multiple-outline", "Ctrl+1"
    GRAMMAR = "Grammar", "file-tree-outline", "Ctrl+2"
    DECODE = "Decode", "bug-play-outline", "Ctrl+3"
    RESULTS = "Results", "chart-box-outline", "Ctrl+4"

    def __init__(self, title: str, icon: str, shortcut: str) -> None:
        self.title, self.icon, self.shortcut = title, icon, shortcut


@dataclass(frozen=True)
class ViewSpec:
    id: str
    title: str
    workspace: Workspace
    create_view: Callable[[WindowContext], View]
    panel_ids: tuple[str, ...] = ()
    """The panels that the sidebar offers beside this view."""


@dataclass(frozen=True)
class PanelSpec:
    id: str
    title: str
    slot: Literal["upper", "lower"]
    """The sidebar shows at most one panel in each slot."""
    create_panel: Callable[[WindowContext], QWidget]
    is_available: Predicate = has_grammar
    """False while the panel has nothing to show. A slot with no available panel is hidden."""
    fills_sidebar: bool = False
    """Whether the other slot is hidden while this panel is shown."""
