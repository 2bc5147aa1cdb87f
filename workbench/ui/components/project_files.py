"""The list of the open files, in which a double click replaces a file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from workbench.reporting.formatting import format_count
from workbench.session.session import Session
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import derive_font, get_theme_colors


class ProjectFiles(QTreeWidget):
    """`open_actions` maps each heading to the action that a double click under it triggers."""

    def __init__(self, session: Session, open_actions: Mapping[str, QAction]) -> None:
        super().__init__()
        self._session = session
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(10)
        self._open_actions = open_actions
        self.itemActivated.connect(self._open_another)

    def sizeHint(self) -> QSize:
        return QSize(22, 19) * self.fontMetrics().height()

    def showEvent(self, event: object) -> None:
        self._update_content()

    def _open_another(self, item: QTreeWidgetItem) -> None:
        if action := self._open_actions.get((item.parent() or item).text(0)):
            action.trigger()

    def _update_content(self) -> None:
        session = self._session
        project, grammar = session.project, session.grammar
        self.clear()
        corpus, model = project.corpus, project.model
        corpus_files = [corpus.source, corpus.target, corpus.links] if corpus else []
        self._add_group(
            "Corpus",
            dict.fromkeys(corpus_files),
            [format_count(len(session.corpus), "pair")] if len(session.corpus) else [],
        )
        details = []
        if grammar is not None:
            direction = grammar.provenance.tree_binarization
            details = [format_count(len(grammar), "rule"), *["inverted"] * model.invert]
            details += [f"binarized: {model.transform}"] if model.transform else []
            details += [format_count(len(model.edits.rule_edits), "edit")] * bool(
                model.edits.rule_edits
            )
            details += [f"{direction}-binarized trees"] * (direction != "none")
        if model.system:
            omissions = [f"without {name}" for name in model.omitted]
            self._add_group("System", [model.system], omissions or ["read only"])
        unsaved_grammar = Path("not saved") if details and not model.system else None
        self._add_group("Grammar", model.grammars or [unsaved_grammar], details)
        if model.reordering:
            is_loaded = session.model.reordering is not None
            self._add_group("Reordering", [model.reordering], ["lexicalized"] * is_loaded)
        self._add_group(
            "Language model",
            model.lms,
            [f"order {session.model_state.lm_order}"] if session.model_state.lm_order else [],
        )
        if model.plugins:
            self._add_group("Plugins", model.plugins, ["Python"] * bool(session.model.plugins))
        used_names = {*session.model_state.list_feature_names()}
        weights = [
            f"{name} = {value:g}{' (edited)' * (name in model.edits.weights)}"
            for name, value in session.model_state.weights.items()
            if name in used_names
        ]
        self._add_group(
            "Weights",
            [model.weights or model.system or Path("defaults")],
            weights if session.model.weights or not model.weights else [],
        )
        if model.parser or (grammar is not None and grammar.shape.matches_trees):
            self._add_group(
                "Parser", [model.parser], ["for typed sentences"] * bool(session.model.parser)
            )
        input_details = [format_count(len(session.inputs), "sentence")] if session.inputs else []
        self._add_group("Input", [project.decode.input, project.decode.references], input_details)
        self.expandAll()

    def _add_group(self, heading: str, paths: Iterable[Path | None], details: list[str]) -> None:
        group = QTreeWidgetItem(self, [heading])
        group.setFont(0, derive_font(self.font(), bold=True))
        if heading in self._open_actions:
            group.setToolTip(0, "Double-click to open another")
        for path in filter(None, paths):
            QTreeWidgetItem(group, [path.name]).setToolTip(0, format_tool_tip(str(path)))
        for detail in (
            (details or ["not loaded"]) if group.childCount() else ["double-click to open"]
        ):
            QTreeWidgetItem(group, [detail]).setForeground(0, get_theme_colors().muted)
