"""The dialog that asks how to train a project."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QWidget,
)

from engine.core.errors import EspalierError
from engine.extract import GhkmSettings, HieroSettings, PhraseSettings, Settings
from engine.lm.arpa_repair import ORDERS
from engine.text import TextOptions
from workbench.project import DataSettings, Project, Training
from workbench.project.file_detection import detect_file_kind
from workbench.training.characters import (
    CHARACTER_SETTINGS,
    UNITS,
    apply_unit,
    get_unit,
)
from workbench.training.output_files import list_existing_files
from workbench.training.pipeline import DEFAULT_ORDER
from workbench.ui.components.extraction_form import ExtractionForm
from workbench.ui.components.text_options_row import TextOptionsRow
from workbench.ui.dialogs.column_fields import ColumnFields
from workbench.ui.dialogs.corpus_dialog import CorpusDialog
from workbench.ui.dialogs.data_fields import LimitFields, PathList
from workbench.ui.dialogs.form import PathField
from workbench.ui.widgets.text_formatting import format_as_sentence

_AUTOMATIC_ORDER = ORDERS[0] - 1


class TrainDialog(CorpusDialog):
    """Opens with the corpus of `project`, and with the options that trained it, if any."""

    def __init__(
        self, parent: QWidget, project: Project, directory: Path | None, is_plain: bool
    ) -> None:
        super().__init__(parent, project.corpus, "Train", "Train", "Data")
        previous = project.training or Training(_get_default_settings(not is_plain), DEFAULT_ORDER)
        self.directory_field = PathField(
            directory if project.training else None, "A new or empty directory", is_directory=True
        )
        self.form.addRow("Project directory", self.directory_field)
        self.overwrite = QCheckBox("Replace a project that is already there")
        self.form.addRow("", self.overwrite)
        self.add_heading("Text processing")
        self.unit = QComboBox()
        self.unit.setToolTip("Characters suit spelling normalization and transliteration")
        for unit in UNITS:
            self.unit.addItem(f"{unit.capitalize()}s", unit)
        self.unit.setCurrentIndex(UNITS.index(get_unit(project.model)))
        self.form.addRow("Translate", self.unit)
        self.source_text, self.target_text = TextOptionsRow(), TextOptionsRow()
        self.form.addRow("Source text", self.source_text)
        self.form.addRow("Target text", self.target_text)
        self.limits = LimitFields(self, previous)
        self.add_heading("Rules")
        self.extraction = ExtractionForm(self.form, previous.settings)
        self.reordering = QCheckBox("Learn lexicalized reordering")
        self.reordering.setChecked(previous.get_reordering_choice() is not False)
        self.form.addRow("", self.reordering)
        self.extraction.method.currentIndexChanged.connect(self._update_reordering_row)
        self._update_reordering_row()
        order = project.training.order if project.training else _AUTOMATIC_ORDER
        self.order = self.add_number("Language model order", order, _AUTOMATIC_ORDER, ORDERS[-1])
        self.order.setSpecialValueText("automatic")
        self.lm_texts = PathList(
            self, "Monolingual text", previous.lm_texts, "Optional: for a further language model"
        )
        self.lms = PathList(self, "Further language model", previous.lms, "Optional: ARPA or KenLM")
        self.add_heading("Tuning")
        self.holdout = self.add_number("Held-out pairs", previous.holdout, 0, 10**6, "None")
        self.holdout.setToolTip("Set this many pairs aside to tune on, and as many to test on.")
        if previous.holdout:  # That development set is chosen again.
            previous = replace(previous, dev_source=None, dev_references=())
        self.dev = self.add_file(
            "Development input",
            previous.dev_source,
            "Optional; may be a TSV, CSV or TMX file",
            required=False,
        )
        self.dev_references = [
            self.add_file("Development references", path, "One line for each input", required=False)
            for path in previous.dev_references or [None]
        ]
        self.dev_columns = ColumnFields(self.form)
        self.dev.edit.textChanged.connect(self._show_development_columns)
        self._has_trees = not is_plain
        for side in self.source, self.target:
            side.edit.textChanged.connect(self._update_extraction_method)
        if self._has_characters() and not project.training:
            self._show_unit_defaults()
        self._update_text_rows()
        self.unit.currentIndexChanged.connect(self._show_unit_defaults)

    def get_development_set(self) -> tuple[Path, ...]:
        """Return the development input and its references, or a table of both, or nothing."""
        return tuple(field.path for field in (self.dev, *self.dev_references) if field.path)

    def get_data_settings(self) -> DataSettings:
        max_sentence_length, max_length_ratio = self.limits.get_limits()
        return DataSettings(
            lm_texts=self.lm_texts.paths,
            lms=self.lms.paths,
            holdout=self.holdout.value(),
            max_sentence_length=max_sentence_length,
            max_length_ratio=max_length_ratio,
        )

    def _show_development_columns(self) -> None:
        self.dev_columns.show_file(self.dev.path, self.columns.get_columns())
        self.dev_columns.hide_replaced_fields(self.dev_references)

    def get_text_options(self) -> tuple[TextOptions, TextOptions]:
        if self._has_characters():
            return (options := apply_unit(TextOptions(), "character")), options
        return self.source_text.get_options(), self.target_text.get_options()

    def learns_reordering(self) -> bool:
        return self._supports_reordering() and self.reordering.isChecked()

    def _has_characters(self) -> bool:
        return self.unit.currentData() == "character"

    def _show_unit_defaults(self) -> None:
        has_characters = self._has_characters()
        self.extraction.show_settings(
            CHARACTER_SETTINGS if has_characters else _get_default_settings(self._has_trees)
        )
        self.order.setValue(_AUTOMATIC_ORDER)
        self.reordering.setChecked(not has_characters)
        self._update_reordering_row()
        self._update_text_rows()

    def _update_text_rows(self) -> None:
        for row in self.source_text, self.target_text:
            self.form.setRowVisible(row, not self._has_characters())
        self.limits.show_default_length(has_characters=self._has_characters())

    def _supports_reordering(self) -> bool:
        return self.extraction.get_method() == PhraseSettings.method and not self._has_characters()

    def _update_reordering_row(self) -> None:
        self.form.setRowVisible(self.reordering, self._supports_reordering())

    def _update_extraction_method(self) -> None:
        paths = [path for path in (self.source.path, self.target_path) if path and path.is_file()]
        with suppress(EspalierError):  # Training reports the error in the file.
            kinds = set(map(detect_file_kind, paths))
            has_trees = "trees" in kinds
            if (
                len(paths) == 2
                and kinds <= {"trees", "sentences", "table"}
                and has_trees != self._has_trees
            ):
                self._has_trees = has_trees
                if not self._has_characters():
                    self.extraction.show_settings(_get_default_settings(has_trees))

    def get_order(self) -> int | None:
        return None if self.order.value() == _AUTOMATIC_ORDER else self.order.value()

    def get_validation_error(self) -> str | None:
        if validation_error := super().get_validation_error():
            return validation_error
        if self.directory_field.path is None:
            return "Choose a directory for the project."
        if validation_error := self.dev_columns.get_validation_error():
            return validation_error
        has_references = self.dev_columns.is_table or any(f.path for f in self.dev_references)
        if bool(self.dev.path) != has_references:
            return "Tuning needs both a development set and its references."
        if self.dev.path and self.holdout.value():
            return "Choose either a development set or held-out pairs."
        try:
            self.extraction.get_settings()
            self.get_text_options()
            data = self.get_data_settings()
        except EspalierError as error:
            return f"{format_as_sentence(str(error))}."
        if not self.overwrite.isChecked() and (
            existing_files := list_existing_files(
                self.directory_field.path, not self.links.path, data
            )
        ):
            return (
                f"The directory contains {existing_files[0]}. Choose another, or check “Replace”."
            )
        return None


def _get_default_settings(has_trees: bool) -> Settings:
    return GhkmSettings() if has_trees else HieroSettings()
