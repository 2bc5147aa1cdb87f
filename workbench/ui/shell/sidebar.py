"""The sidebar: at most two of the panels that the current view, or the Edits drawer, offers."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.core.specs import PanelSpec
from workbench.ui.shell.view_stack import ViewStack
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.tabs import TabBar

_DRAWER_PANEL_IDS = ("edits", "weights", "used_rules", "rule")
_MIN_WIDTH_IN_DIGITS = 24


class _Slot(QWidget):
    """Shows one of `panels` at a time, under tabs for those that are on offer."""

    panel_selected = Signal(str)

    def __init__(self, panels: Mapping[str, QWidget]) -> None:
        super().__init__()
        self._panels, self.tab_bar, self._stack = panels, TabBar(), QStackedWidget()
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for panel in panels.values():
            self._stack.addWidget(panel)
        layout = create_column(self.tab_bar, self._stack, stretch=self._stack)
        layout.setSpacing(4)
        create_panel(layout, self, margin=0)
        layout.setContentsMargins(0, 0, 6, 4)
        self.tab_bar.currentChanged.connect(
            lambda index: self.panel_selected.emit(self.tab_bar.tabData(index))
        )

    def show_panels(
        self, offered_specs: Sequence[PanelSpec], current_spec: PanelSpec | None
    ) -> None:
        self.tab_bar.blockSignals(True)
        while self.tab_bar.count():
            self.tab_bar.removeTab(0)
        for spec in offered_specs:
            if spec.id in self._panels:
                self.tab_bar.setTabData(index := self.tab_bar.addTab(spec.title), spec.id)
                if spec is current_spec:
                    self.tab_bar.setCurrentIndex(index)
                    self._stack.setCurrentWidget(self._panels[spec.id])
        self.tab_bar.blockSignals(False)
        self.setVisible(current_spec is not None)


class Sidebar(QSplitter):
    def __init__(
        self, context: WindowContext, views: ViewStack, specs: Sequence[PanelSpec]
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._context, self._views, self.specs = context, views, {spec.id: spec for spec in specs}
        self.panels = {spec.id: spec.create_panel(context) for spec in specs}
        self.is_drawer_open, self._is_hidden_by_user = False, False
        self._presented_ids: tuple[str, ...] | None = None
        self._selected_ids: dict[tuple[tuple[str, ...], str], str] = {}
        """The panel that the user selected in each slot, for each list of offered panels."""
        self._displayed_state: object = None
        self.slots = {
            name: _Slot({spec.id: self.panels[spec.id] for spec in specs if spec.slot == name})
            for name in ("upper", "lower")
        }
        for slot in self.slots.values():
            self.addWidget(slot)
            slot.panel_selected.connect(self._show_panel)
        self.setSizes([1100, 1000])
        self._add_actions()
        context.panel_requested.connect(self._show_panel)
        context.state_changed.connect(self._update_slots)
        context.timeline.moved.connect(self._update_slots)

    def set_presented_panels(self, panel_ids: tuple[str, ...] | None) -> None:
        """Offer only `panel_ids`, whatever the view. None returns to the view's panels."""
        self._presented_ids = panel_ids
        self._update_slots()

    def minimumSizeHint(self) -> QSize:
        return QSize(_MIN_WIDTH_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"), 0)

    @property
    def _offered_ids(self) -> tuple[str, ...]:
        if self._presented_ids is not None:
            return self._presented_ids
        if self.is_drawer_open:
            return _DRAWER_PANEL_IDS
        return () if self._is_hidden_by_user else self._views.current_spec.panel_ids

    def _add_actions(self) -> None:
        self._context.add_action(
            ActionSpec(
                "sidebar.edits",
                "Show the E&dits",
                MenuGroup.EDITS,
                lambda _: self._toggle_drawer(),
                "Ctrl+Shift+D",
                icon="pencil-outline",
                tool_tip="List the edits to rules, weights and alignments, and change the weights",
                is_checked=lambda _: self.is_drawer_open,
            )
        )
        self._context.add_action(
            ActionSpec(
                "sidebar.toggle",
                "Show the Side&bar",
                MenuGroup.LAYOUT,
                lambda _: self._toggle_hidden(),
                "Ctrl+B",
                is_checked=lambda _: not self._is_hidden_by_user,
            )
        )
        for panel_id, spec in self.specs.items():
            self._context.add_action(
                ActionSpec(
                    f"panel.{panel_id}",
                    spec.title,
                    MenuGroup.PANELS,
                    partial(WindowContext.show_panel, panel_id=panel_id),
                    is_enabled=spec.is_available,
                )
            )

    def _toggle_drawer(self) -> None:
        self.is_drawer_open = not self.is_drawer_open

    def _toggle_hidden(self) -> None:
        self._is_hidden_by_user, self.is_drawer_open = not self._is_hidden_by_user, False

    def _show_panel(self, panel_id: str) -> None:
        """Select the panel, after switching to a view or to the drawer if it is not on offer."""
        if panel_id not in self._offered_ids and self._presented_ids is None:
            specs = [self._views.current_spec, *self._views.specs.values()]
            view_spec = next((spec for spec in specs if panel_id in spec.panel_ids), None)
            self._is_hidden_by_user, self.is_drawer_open = False, view_spec is None
            if view_spec:
                self._context.show_view(view_spec.id)
        spec = self.specs[panel_id]
        if spec.slot == "lower" and self.slots["lower"].isHidden():
            self._selected_ids.pop((self._offered_ids, "upper"), None)  # It may fill the sidebar.
        self._selected_ids[self._offered_ids, spec.slot] = panel_id
        self._context.update_actions()

    def _update_slots(self) -> None:
        offered_ids = self._offered_ids
        has_subject = self.is_drawer_open or self._views.current_view.has_content
        specs = (self.specs[panel_id] for panel_id in offered_ids if has_subject)
        available_specs = [spec for spec in specs if spec.is_available(self._context)]
        current_specs: dict[str, PanelSpec | None] = {}
        for name in self.slots:
            candidates = [spec for spec in available_specs if spec.slot == name]
            selected_id = self._selected_ids.get((offered_ids, name))
            selected = [spec for spec in candidates if spec.id == selected_id]
            current_specs[name] = next(iter(selected or candidates), None)
        if (upper_spec := current_specs["upper"]) and upper_spec.fills_sidebar:
            current_specs["lower"] = None
        if (state := (available_specs, current_specs)) != self._displayed_state:
            self._displayed_state = state
            for name, slot in self.slots.items():
                slot.show_panels(available_specs, current_specs[name])
            self.setVisible(bool(available_specs))
