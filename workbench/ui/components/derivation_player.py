"""A derivation, step by step: its two derived trees, and its tree of rules."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.grammar.derived import SOURCE, TARGET, DerivationTree
from workbench.replay.rewriting import describe_step, find_step_words
from workbench.ui.components.derivation_drawings import DerivedTrees, RuleTree, build_rule_tree
from workbench.ui.graphics.tree_canvas import MIN_GAP
from workbench.ui.graphics.tree_drawing import get_label_metrics
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_splitter
from workbench.ui.widgets.stepper import Stepper

_MIN_RULE_TREE_SHARE = 0.3


class DerivationPlayer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.derivation = DerivationTree()
        self._is_stale = False
        self._words: tuple[str, ...] = ()
        self._step_words: list[set[int]] = []
        self.trees, self.rule_tree, self.stepper = DerivedTrees(), RuleTree(), Stepper()
        self.sentence = create_label(wrap=True)
        self._splitter = splitter = create_splitter(
            Qt.Orientation.Horizontal, (self.trees, 5), (self.rule_tree, 2)
        )
        self._is_split_by_user = False
        self._column = create_column(
            splitter,
            self.trees.word_strip,
            FixedHeightLabel(self.sentence, 2),
            self.stepper,
            stretch=splitter,
        )
        create_panel(self._column, self, margin=0)
        self.stepper.stepped.connect(self.refresh)
        splitter.splitterMoved.connect(self._on_splitter_moved)

    @property
    def shown_derivation(self) -> DerivationTree:
        return self.derivation.prefix(self.stepper.slider.value())

    def insert_under_trees(self, widget: QWidget) -> None:
        self._column.insertWidget(self._column.indexOf(self.trees.word_strip) + 1, widget)

    def load(self, derivation: DerivationTree) -> None:
        self.derivation, self._words, self._step_words = derivation, (), []
        if derivation:
            self.trees.start = derivation.steps[0].rule.source.label
            self._words = derivation.derived(SOURCE).words
            self.rule_tree.complete_tree = build_rule_tree(derivation)[0]
            self._step_words = find_step_words(derivation)
        self.stepper.pause()
        self._is_stale = True
        self.stepper.set_step_range(len(derivation), len(derivation))

    def showEvent(self, event: object) -> None:
        if self._is_stale:
            self.refresh()

    def resizeEvent(self, event: object) -> None:
        self._divide_width()

    def refresh(self) -> None:
        was_stale, self._is_stale = self._is_stale, not self.isVisible()
        if self._is_stale:
            return
        steps = self.shown_derivation
        if was_stale:
            self._divide_width()
        self.trees.show_words(self._words, self._step_words[len(steps) - 1] if steps else ())
        self.trees.show_steps(steps)
        self.rule_tree.show_steps(steps)
        self.sentence.setText(describe_step(steps))

    def _on_splitter_moved(self) -> None:
        self._is_split_by_user = True

    def _divide_width(self) -> None:
        """Widen the tree of rules if both drawings then fit, or else favor the derived trees."""
        if self._is_split_by_user or not (self.derivation and self.rule_tree.complete_tree):
            return
        metrics, width = get_label_metrics(self.font()), max(self._splitter.width(), 1)
        trees_width = 2 * metrics.height + max(
            metrics.measure_width(self.derivation.derived(side).tree, (), MIN_GAP)
            for side in (SOURCE, TARGET)
        )
        rules_width = 1.5 * metrics.height + self.rule_tree.measure_width(
            self.rule_tree.complete_tree
        )
        share = rules_width / width if trees_width + rules_width <= width else 0
        rule_tree_size = round(width * max(share, _MIN_RULE_TREE_SHARE))
        self._splitter.setSizes([width - rule_tree_size, rule_tree_size])
