"""Decode > Derivation: the best derivation rule by rule, or one that the user chooses."""

from PySide6.QtWidgets import QWidget

from engine.grammar.derived import DerivationTree
from workbench.session.undo import UndoStack
from workbench.ui.components.derivation_player import DerivationPlayer
from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.debugger.lattice_view import LatticeView
from workbench.ui.views.decode.decode_view import DecodeView
from workbench.ui.views.decode.rule_chooser import RuleChooser
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.tabs import ModeStack


class DerivationView(DecodeView):
    def __init__(self, context: WindowContext) -> None:
        self._is_presenting = False
        self.player = DerivationPlayer()
        self.lattice_view = LatticeView(self.player)
        self.player.insert_under_trees(self.lattice_view)
        self.rule_chooser = RuleChooser(
            context.session, *context.get_actions("edit.undo", "edit.redo")
        )
        modes = ModeStack({"Best": self.player, "Choose rules": self.rule_chooser})
        super().__init__(context, modes, modes)
        self.player.stepper.stepped.connect(self._select_derived_rule)
        self.state_changed.connect(self._select_derived_rule)

    def get_stepper(self) -> Stepper | None:
        return self.player.stepper if self._is_current_mode(self.player) else None

    def get_undo_stack(self) -> UndoStack | None:
        return self.rule_chooser.undo_stack if self._is_current_mode(self.rule_chooser) else None

    def set_presenting(self, is_presenting: bool) -> None:
        super().set_presenting(is_presenting)
        self._is_presenting, stepper = is_presenting, self.player.stepper
        if is_presenting and stepper.step == stepper.last_step:
            stepper.go_to(0)

    def showEvent(self, event: object) -> None:
        self._select_derived_rule()

    def load_result(self) -> None:
        result = self._controller.result
        self.player.load(result.derivation if result else DerivationTree())
        search = self._controller.replay
        self.lattice_view.set_lattice(search.word_lattice if search else None)
        if search and search.word_lattice:
            current, earlier = search.collect_arcs(search.history.goal)
            self.lattice_view.show_arcs((), [*current, *earlier])
        if self._is_presenting:
            self.player.stepper.go_to(0)
        if result:
            self.rule_chooser.load_source(self._controller.source)

    def _is_current_mode(self, widget: QWidget) -> bool:
        return self.modes is not None and self.modes.currentWidget() is widget

    def _select_derived_rule(self) -> None:
        if self.player.isVisible() and (steps := self.player.shown_derivation.steps):
            result = self._controller.result
            is_current = result and result.derivation is self.player.derivation
            input_values = result.input_values[len(steps) - 1] if result and is_current else None
            self._session.selection.select_rule(steps[-1].rule, input_values)


VIEW = ViewSpec(
    "derivation",
    "Derivation",
    Workspace.DECODE,
    DerivationView,
    ("rule_drawing", "why_not", "rule", "rule_costs"),
)
