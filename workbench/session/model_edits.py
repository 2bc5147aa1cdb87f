"""The edits to a model's rules and weights, and their undo stack."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from engine.core.errors import EspalierError
from engine.grammar import Edits, Rule
from engine.grammar.edits import has_rule
from engine.grammar.weights import INPUT_WEIGHTS, find_unweighted_features
from workbench.model import load_weights
from workbench.replay.rewriting import format_rule_name
from workbench.reporting.formatting import format_count
from workbench.session.context import SessionContext
from workbench.session.model_state import ModelState
from workbench.session.project_state import ProjectState
from workbench.session.undo import UndoCommand, UndoStack


class ModelEdits:
    def __init__(self, context: SessionContext, project: ProjectState, model: ModelState) -> None:
        self._context, self._project, self._model = context, project, model
        self.undo_stack = UndoStack()

    @property
    def current(self) -> Edits:
        return self._model.files.edits

    @property
    def unweighted_features(self) -> list[str]:
        grammar = self._model.grammar
        names = [name for rule in self.current.added for name in rule.features]
        names += [] if grammar is None or self._model.files.system else grammar.feature_names
        return find_unweighted_features(self._model.rule_weights, names)

    def weight_new_features(self) -> None:
        weights = {**self.current.weights, **dict.fromkeys(self.unweighted_features, 1.0)}
        self.push_edits("Weight the New Features", replace(self.current, weights=weights))

    def is_original_rule(self, rule: Rule) -> bool:
        return self._model.grammar is not None and has_rule(self._model.grammar, rule)

    def get_edited_rule(self, rule: Rule) -> Rule:
        return next((added for added in self.current.added if added.sides == rule.sides), rule)

    def set_weight(self, name: str, weight: float) -> None:
        # A file of weights may omit a feature, and the default weights may not.
        omitted_weight = INPUT_WEIGHTS.get(name, 0.0 if self._model.files.has_own_weights else None)
        is_original = weight == self._model.original_weights.get(name, omitted_weight)
        edits = self.current.with_weight(name, None if is_original else weight)
        self.push_edits(f"Change the Weight of {name}", edits, is_mergeable=True)

    def load_weights(self, path: Path | None) -> None:
        """Use the weights in `path`, or the defaults, and discard the edits that mask them."""
        files = self._project.current.model
        try:
            weights = load_weights(replace(files, weights=path, edits=Edits()))
        except EspalierError as error:
            self._context.report_error(str(error))
            return
        self._model.file_weights = weights
        if files.invert and not files.inverse_weights and path != files.weights:
            self._project.update_model(inverse_weights=files.weights)
        if path != files.weights or self._model.files.weights:
            self.discard_edits("weights", self.current.rule_edits)
        self._model.commit_change(weights=path)

    def discard_edits(self, category: Literal["rules", "weights"], remaining_edits: Edits) -> None:
        """Discard the edits of `category`, whose file is replaced, and keep `remaining_edits`."""
        if remaining_edits != self.current:
            self.push_edits(f"Drop the Edited {category.title()}", remaining_edits)
            self._context.report_diagnostics(
                [f"The edited {category} were dropped; Undo brings them back"]
            )

    def add_rules(self, *rules: Rule) -> None:
        name = format_rule_name(rules[0]) if len(rules) == 1 else format_count(len(rules), "Rule")
        self.push_edits(f"Add {name}", self._weight_added_features(self.current.adding(*rules)))

    def replace_rule(self, old: Rule, new: Rule) -> None:
        edits = self._weight_added_features(self._get_edits_without(old).adding(new))
        self.push_edits(f"Change {format_rule_name(old)}", edits)

    def disable_rule(self, rule: Rule) -> None:
        if self.is_original_rule(rule) or self.get_edited_rule(rule) in self.current.added:
            self.push_edits(f"Disable {format_rule_name(rule)}", self._get_edits_without(rule))
        else:
            self._context.report_error(
                "Only the grammar's whole rules can be disabled, and this is none of them."
            )

    def push_edits(self, text: str, edits: Edits, *, is_mergeable: bool = False) -> None:
        """Replace the current edits by `edits`, as an undoable command named `text`."""
        if edits != self.current:
            undo, redo = (partial(self._model.set_edits, state) for state in (self.current, edits))
            self.undo_stack.push(UndoCommand(text, undo, redo, is_mergeable))

    def _weight_added_features(self, edits: Edits) -> Edits:
        """Return `edits` with the weight 1 for each feature that only their rules have."""
        grammar = self._model.grammar
        names = [name for rule in edits.added for name in rule.features]
        for name in find_unweighted_features(self._model.weights, names):
            if grammar is not None and name not in grammar.feature_names:
                edits = edits.with_weight(name, 1.0)
        return edits

    def _get_edits_without(self, rule: Rule) -> Edits:
        edits = self.current
        return edits.disabling(rule) if self.is_original_rule(rule) else edits.without(rule)
