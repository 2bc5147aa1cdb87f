"""Grammar > Generate: sample pairs, list the best, or rewrite nonterminals manually."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QWidget

from engine.generate import Limits, Pair
from engine.generate.generator import MAX_DEPTH
from engine.grammar import Rule
from engine.grammar.derived import DerivationTree, Slot
from engine.grammar.typesetting import typeset_rule
from engine.grammar.weights import format_exp_score
from workbench.queries import generation_queries
from workbench.tasks import grammar_tasks
from workbench.ui.actions.export_actions import prompt_for_export
from workbench.ui.components.derivation_player import DerivationPlayer
from workbench.ui.core.context import WindowContext
from workbench.ui.core.model_view import ModelView
from workbench.ui.core.specs import ViewSpec, Workspace
from workbench.ui.widgets.controls import create_action, create_spin_box, create_tool_button
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.tabs import ModeStack
from workbench.ui.widgets.text_formatting import format_as_sentence
from workbench.ui.widgets.wrapping_list import WrappingList
from workbench.workers.process import Failed

_PAIR_FORMATS = {"TSV (*)": "tsv", "JSON lines (*)": "jsonl"}


class GenerateView(ModelView):
    purpose = "generate sentence pairs from it"

    def __init__(self, context: WindowContext) -> None:
        session = context.session
        self._generated = generation_queries.GenerationResult([], [], [])
        self._scores: list[float] = []
        self._rewrites: list[tuple[Rule, float]] = []
        self._last_sample_settings: list[int] = []
        self._is_stale = True
        self.pair_count, self.seed = create_spin_box(1, 10_000), create_spin_box(0, 999_999)
        self.pair_count.setToolTip("How many pairs to sample or list")
        self.seed.setToolTip("The same seed gives the same sample")
        self.max_depth, self.max_length = create_spin_box(1, MAX_DEPTH), create_spin_box(0, 1000)
        for box, value in (
            (self.pair_count, 20),
            (self.max_depth, Limits.depth),
            (self.max_length, Limits.length),
        ):
            box.setValue(value)
        self.max_depth.setToolTip("The maximum number of rules from the root to a leaf")
        self.max_length.setToolTip("The maximum number of words on a side")
        self.player, self.pair_list, self.choices = (
            DerivationPlayer(),
            WrappingList(),
            WrappingList(),
        )
        self.choices.setToolTip("Click a rule to use it. Step back to undo it.")
        self.normalize = QCheckBox("Normalize the weights")
        self.normalize.setToolTip("Scale each symbol's weights to sum to 1")
        self.weight, self.prompt = create_label(markup=True), create_label(wrap=True)
        self.sample = create_action(
            self.pair_list, "S&ample", self._sample_pairs, "Ctrl+Return", "dice-5-outline"
        )
        self.best = create_action(
            self.pair_list, "List the B&est", lambda: self._generate_pairs(None), "", "sort"
        )
        self.restart = create_action(self.pair_list, "Start &Over", self._restart, "", "restart")
        self.export = create_action(
            self.pair_list, "Export &Pairs…", self._export_pairs, "", "export"
        )

        self._panes = ModeStack(
            {"Rewrite": self._create_rewrite_pane(), "Sample": self._create_sample_pane()}
        )
        drawing = create_column(self.player, FixedHeightLabel(self.weight), stretch=self.player)
        controls = create_column(self._panes, self.normalize, stretch=self._panes)
        splitter = create_splitter(
            Qt.Orientation.Horizontal,
            (create_panel(drawing, margin=0), 2),
            (create_panel(controls, margin=0), 1),
        )
        super().__init__(context, create_panel(create_column(splitter)), modes=self._panes)

        # `_show_step` refreshes the player, once it has selected the next slot.
        self.player.stepper.stepped.disconnect(self.player.refresh)
        self.player.stepper.stepped.connect(self._show_step)
        self.player.trees.slot_clicked.connect(self._select_slot)
        self.player.trees.slot_clicked.connect(lambda: self._panes.setCurrentIndex(0))
        self.choices.clicked.connect(lambda index: self._apply_rewrite(index.row()))
        self.choices.opened.connect(self._apply_rewrite)
        self.pair_list.row_selected.connect(self._show_pair)
        self.normalize.clicked.connect(self._reset_view)
        for signal in session.model_state.changed, session.model_state.edits_changed:
            signal.connect(self._on_model_changed)
        self._on_model_changed()

    @property
    def pairs(self) -> list[Pair]:
        return self._generated.pairs

    def get_commands(self) -> list[list[QAction]]:
        return [[self.sample, self.best, self.restart], [self.export]]

    def get_stepper(self) -> Stepper:
        return self.player.stepper

    def showEvent(self, event: object) -> None:
        if self._is_stale:
            self._on_model_changed()

    def _create_rewrite_pane(self) -> QWidget:
        footer = create_row(None, create_tool_button(self.restart, with_text=True))
        layout = create_column(self.prompt, self.choices, footer, stretch=self.choices)
        return create_panel(layout, margin=0)

    def _create_sample_pane(self) -> QWidget:
        boxes = {
            "Pairs": self.pair_count,
            "Seed": self.seed,
            "Depth": self.max_depth,
            "Length": self.max_length,
        }
        settings = QGridLayout()
        for index, (title, box) in enumerate(boxes.items()):
            row, column = divmod(index, 2)
            settings.addWidget(QLabel(title), row, 2 * column)
            settings.addWidget(box, row, 2 * column + 1)
        buttons = (
            create_tool_button(action, with_text=True) for action in (self.sample, self.best)
        )
        layout = create_column(
            create_row(*buttons, None, create_tool_button(self.export)),
            self.pair_list,
            stretch=self.pair_list,
        )
        layout.addLayout(settings)
        return create_panel(layout, margin=0)

    def _on_model_changed(self) -> None:
        self._reset_view(None)

    def _reset_view(self, normalize: bool | None) -> None:
        self._normalize = normalize
        self._session.decoder_queue.discard_jobs("generate")
        self._session.decoder_queue.discard_jobs("rewrites")
        self._is_stale, self._last_sample_settings = not self.isVisible(), []
        self._show_pairs(generation_queries.GenerationResult([], [], []))
        if self._session.grammar is not None and self.isVisible():
            self.show_content()
            self._restart()

    def _sample_pairs(self) -> None:
        """Sample pairs. If the settings are those of the last sample, increment the seed first."""
        settings = [
            box.value() for box in (self.pair_count, self.seed, self.max_depth, self.max_length)
        ]
        if settings == self._last_sample_settings:
            self.seed.stepUp()
            settings[1] = self.seed.value()
        self._generate_pairs(self.seed.value())
        self._last_sample_settings = settings

    def _generate_pairs(self, seed: int | None) -> None:
        self._last_sample_settings = []
        job = (
            self.pair_count.value(),
            seed,
            Limits(self.max_depth.value(), self.max_length.value()),
        )
        self._session.submit_query(
            generation_queries.generate,
            *job,
            self._normalize,
            on_success=self._show_generated,
            on_error=self._show_failure,
            job_key="generate",
        )

    def _export_pairs(self) -> None:
        def write_file(path: Path, output_format: str) -> None:
            job = grammar_tasks.export_pairs, self.pairs, path, output_format
            self._session.background_queue.submit(*job, on_success=self._session.report_diagnostics)

        prompt_for_export(self._context, "Export Pairs", "pairs.tsv", _PAIR_FORMATS, write_file)

    def _show_failure(self, failure: Failed) -> None:
        self._session.report_error(format_as_sentence(failure.message))

    def _show_generated(self, generated: generation_queries.GenerationResult) -> None:
        self._show_pairs(generated)
        self._session.report_diagnostics(generated.warnings)
        self._panes.setCurrentIndex(1)
        self.pair_list.setCurrentRow(0)

    def _show_pairs(self, generated: generation_queries.GenerationResult) -> None:
        self._generated = generated
        self.export.setEnabled(bool(generated.pairs))
        self.pair_list.show_items(
            (" ".join(source), " ".join(target), f"weight {format_exp_score(score)}")
            for source, target, score, _ in generated.pairs
        )

    def _show_pair(self, row_index: int) -> None:
        self._load_derivation(self.pairs[row_index].steps, self._generated.step_scores[row_index])

    def _restart(self) -> None:
        self.pair_list.setCurrentRow(-1)
        self._panes.setCurrentIndex(0)
        self._load_derivation(DerivationTree(), [])

    def _load_derivation(self, steps: DerivationTree, scores: list[float]) -> None:
        self._scores = scores
        self.player.load(steps)

    def _show_step(self, step_count: int) -> None:
        steps = self.player.shown_derivation
        factors = [format_exp_score(score) for score in self._scores[:step_count]]
        product_text = " × ".join(factors if step_count <= 9 else ["…", *factors[-8:]])
        total = f"<b>{format_exp_score(sum(self._scores[:step_count]))}</b>"
        self.weight.setText(
            f"Weight: {product_text} = {total}" if step_count > 1 else f"Weight: {total}"
        )
        self._session.selection.select_rule(steps.steps[-1].rule if steps else None)
        # The newest rule's first nonterminal comes next, as in a leftmost derivation.
        self._select_slot(
            min(steps.open_slots, key=lambda slot: (-slot.step, slot.child), default=None)
        )

    def _select_slot(self, slot: Slot | None) -> None:
        self.player.trees.selected, self._rewrites = slot, []
        self.player.refresh()
        self.choices.show_items(())
        self._session.decoder_queue.discard_jobs("rewrites")
        if slot is None:
            self.prompt.setText("Finished. Step back to choose differently.")
        else:
            self._session.submit_query(
                generation_queries.list_rewrites,
                *(self.player.shown_derivation, slot, self._normalize),
                on_success=self._show_rewrites,
                on_error=lambda failure: self.prompt.setText(format_as_sentence(failure.message)),
                job_key="rewrites",
            )

    def _show_rewrites(self, result: generation_queries.Rewrites) -> None:
        category, self._rewrites, is_normalized = result
        self.normalize.setChecked(is_normalized)
        rewrites = self._rewrites
        if not self.player.shown_derivation:
            self.player.trees.start = str(category)
            self.player.refresh()
        self.prompt.setText(
            f"Click a rule to rewrite {category}:" if rewrites else f"No rule rewrites {category}."
        )

        self.choices.show_items(
            (
                "Adjoin nothing" if rule.is_null_adjunction else typeset_rule(rule),
                f"weight {format_exp_score(score)}",
            )
            for rule, score in rewrites
        )

    def _apply_rewrite(self, row_index: int) -> None:
        slot, steps = self.player.trees.selected, self.player.shown_derivation
        if slot is not None and row_index < len(self._rewrites):
            rule, score = self._rewrites[row_index]
            self.pair_list.setCurrentRow(-1)
            self._load_derivation(steps.then(slot, rule), [*self._scores[: len(steps)], score])


VIEW = ViewSpec("generate", "Generate", Workspace.GRAMMAR, GenerateView)
