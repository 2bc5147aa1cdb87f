"""The form that selects a decoder, and sets its pruning and parsing options."""

from contextlib import suppress

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from engine.corpus.lattice_values import LATTICE_VALUES
from engine.corpus.plf import is_lattice
from engine.parse.settings import MAX_DISTORTION_LIMIT, get_threshold_error
from engine.parse.treebank import DEFAULT_FOREST_THRESHOLD
from engine.search import DECODERS, Decoder
from engine.transform.schemes import FOR_DECODING
from workbench.session.session import Session
from workbench.ui.components.scheme_box import SchemeBox
from workbench.ui.widgets.controls import create_spin_box, set_value_without_signals
from workbench.ui.widgets.labels import FixedHeightLabel, create_label
from workbench.ui.widgets.text_formatting import format_as_sentence


class DecoderBox(QComboBox):
    """Lists the decoders by title, under the headings of their families."""

    def __init__(self) -> None:
        super().__init__(maxVisibleItems=30)
        self.setToolTip("The search algorithm")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self._decoders: list[Decoder] = []
        self.list_decoders()

    def list_decoders(self) -> None:
        """List the registered decoders again, if a plugin has changed them."""
        if self._decoders == list(DECODERS.values()):
            return
        self._decoders = list(DECODERS.values())
        self.setModel(model := QStandardItemModel(self))
        for family in dict.fromkeys(decoder.family for decoder in DECODERS.values()):
            model.appendRow(heading := QStandardItem(family))
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            for decoder in DECODERS.values():
                if decoder.family == family:
                    self.addItem(f"{decoder.title}", decoder.name)


class SearchSettings(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.decoder = session, DecoderBox()
        self.summary = create_label(wrap=True)
        self.beam = create_spin_box(0, 100_000, "no limit")
        self.beam.setToolTip("The beam width or pop limit k. At 0, there is no limit.")
        self.threshold = QLineEdit()
        self.threshold.setToolTip(
            "Prune a hypothesis that scores this much less than the best of its cell. Enter inf "
            "for no threshold, or nothing for the default, which an input that matches no more "
            "rules than the beam does not use."
        )
        self.threshold_error = create_label(wrap=True)
        self.binarize = SchemeBox(FOR_DECODING)
        self.binarize.setToolTip("How a bottom-up decoder splits rules of more than two variables")
        self.glue, self.copy = QCheckBox("Glue rules"), QCheckBox("Copy unknown words")
        self.glue.setToolTip("Concatenate constituents of any label, instead of the start symbol")
        self.copy.setToolTip("Let any word of a sentence pass through untranslated, as an X")
        self.span_limit = create_spin_box(0, 1000, "none")
        self.span_limit.setToolTip("The maximum number of words under a rule other than glue")
        self.distortion_limit = create_spin_box(0, MAX_DISTORTION_LIMIT)
        self.distortion_limit.setToolTip("The maximum jump between two phrases, in source words")
        self.parse_forest = QCheckBox("Parse forest")
        self.parse_forest.setToolTip("Parse a sentence into a forest, instead of its best tree")
        self.forest_threshold = QDoubleSpinBox(decimals=1, minimum=0.1, maximum=50)
        self.forest_threshold.setKeyboardTracking(False)
        self.forest_threshold.setToolTip(
            "Keep the parse edges of the trees that are at most this many nats below the best"
        )
        self.lattice_values = QComboBox()
        self.lattice_values.setToolTip("What the numbers on a word lattice's arcs are")
        for name in None, *LATTICE_VALUES:
            self.lattice_values.addItem(name or "recognised", name)
        self._form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Decoder", self.decoder)
        form.addRow(FixedHeightLabel(self.summary, 3))
        form.addRow("Beam or pop limit", self.beam)
        form.addRow("Threshold", self.threshold)
        self._error_row = FixedHeightLabel(self.threshold_error, 2)
        form.addRow(self._error_row)
        form.addRow("Binarization", self.binarize)
        form.addRow("Distortion limit", self.distortion_limit)
        form.addRow("Span limit", self.span_limit)
        form.addRow("Lattice values", self.lattice_values)
        form.addRow(self.parse_forest, self.forest_threshold)
        form.addRow("", self.glue)
        form.addRow("", self.copy)

        update = session.update_decoding
        self.decoder.activated.connect(self._choose_decoder)
        self.beam.valueChanged.connect(lambda beam: update(beam=beam))
        self.threshold.editingFinished.connect(self._commit_threshold)
        self.binarize.activated.connect(lambda: update(binarize=self.binarize.scheme))
        self.glue.clicked.connect(lambda is_checked: update(glue=is_checked))
        self.copy.clicked.connect(lambda is_checked: update(copy=is_checked))
        self.span_limit.valueChanged.connect(lambda limit: update(span_limit=limit))
        self.distortion_limit.valueChanged.connect(lambda limit: update(distortion_limit=limit))
        self.lattice_values.activated.connect(
            lambda: update(lattice_values=self.lattice_values.currentData())
        )
        self.parse_forest.clicked.connect(self._commit_forest_threshold)
        self.forest_threshold.valueChanged.connect(self._commit_forest_threshold)
        for signal in (
            session.project_state.changed,
            session.model_state.changed,
            session.model_state.edits_changed,
            session.decode_controller.source_changed,
        ):
            signal.connect(self._show_settings)
        self._show_settings()

    def _show_settings(self) -> None:
        session = self._session
        decoder, settings = session.model_state.decoder, session.project.decode
        self.decoder.list_decoders()
        self.decoder.setCurrentIndex(self.decoder.findData(decoder.name))
        self.summary.setText(f"{decoder.summary} ({decoder.paper}; “{decoder.name}” in commands)")
        self.binarize.choose(settings.binarize)
        self.binarize.setEnabled(decoder.direction == "bottom-up")
        self.beam.setEnabled(decoder.default_beam is not None)
        set_value_without_signals(self.beam, session.model_state.beam or 0)
        self._show_threshold()
        self._show_forest_threshold()
        self.lattice_values.setCurrentIndex(
            max(self.lattice_values.findData(settings.lattice_values), 0)
        )
        self._form.setRowVisible(
            self.lattice_values, is_lattice(session.decode_controller.entry.text)
        )
        self._form.setRowVisible(self.distortion_limit, decoder.supported_rules == "phrases")
        if session.grammar is not None:
            parsing = settings.parsing.for_grammar(session.grammar)
            self.glue.setChecked(bool(parsing.glue))
            self.copy.setChecked(bool(parsing.copy))
            set_value_without_signals(self.span_limit, parsing.span_limit or 0)
            set_value_without_signals(self.distortion_limit, parsing.distortion_limit or 0)

    def _show_threshold(self) -> None:
        model, threshold = self._session.model_state, self._session.project.decode.threshold
        policy, placeholder = model.decoder.threshold_policy, "none in this decoder"
        if policy:
            lm_weight = model.rule_weights.get("lm", 0.0) if model.files.lm else 0.0
            placeholder = f"default: {policy.compute_default(model.beam or 0, lm_weight):.3g}"
        self.threshold.setEnabled(policy is not None)
        self.threshold.setPlaceholderText(placeholder)
        self.threshold.setText(f"{threshold:.10g}" if policy and threshold else "")
        self._form.setRowVisible(self._error_row, False)

    def _show_forest_threshold(self) -> None:
        project = self._session.project
        threshold = project.decode.forest_threshold
        self._form.setRowVisible(self.forest_threshold, project.model.parser is not None)
        self.parse_forest.setChecked(bool(threshold))
        self.forest_threshold.setEnabled(bool(threshold))
        with QSignalBlocker(self.forest_threshold):
            self.forest_threshold.setValue(threshold or DEFAULT_FOREST_THRESHOLD)

    def _commit_forest_threshold(self) -> None:
        threshold = self.forest_threshold.value() if self.parse_forest.isChecked() else None
        self._session.update_decoding(forest_threshold=threshold)

    def _commit_threshold(self) -> None:
        if not self.threshold.isModified():
            return
        text = self.threshold.text().strip()
        threshold: float | str | None = text or None
        with suppress(ValueError):
            threshold = float(text)
        cause = None if threshold is None else get_threshold_error(threshold)
        self._form.setRowVisible(self._error_row, cause is not None)
        if cause:
            self.threshold_error.setText(format_as_sentence(cause))
        else:
            self._session.update_decoding(threshold=threshold)

    def _choose_decoder(self) -> None:
        if (name := self.decoder.currentData()) != self._session.model_state.decoder.name:
            # Beam sizes are not comparable between decoders.
            self._session.update_decoding(decoder=name, beam=None)
