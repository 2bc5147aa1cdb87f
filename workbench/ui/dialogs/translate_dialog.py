"""The dialog for the files and settings of a translation run."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from engine.parse.settings import DEFAULT_DISTORTION_LIMIT, MAX_DISTORTION_LIMIT
from engine.search import DECODERS
from engine.search.decoders import Decoder
from engine.transform.schemes import FOR_DECODING
from workbench.project import Decoding
from workbench.ui.components.scheme_box import SchemeBox
from workbench.ui.dialogs.form import Form


class TranslateDialog(Form):
    def __init__(self, parent: QWidget, settings: Decoding, decoder: Decoder) -> None:
        super().__init__(parent, "Translate a File", "Translate")
        self._settings = settings
        self.input = self.add_file("Input", settings.input, "Trees or sentences")
        self.references = self.add_file(
            "References", settings.references, "Optional, for BLEU and chrF", required=False
        )
        self.decoder = QComboBox()
        self.decoder.addItems(list(DECODERS))
        self.decoder.setCurrentText(decoder.name)
        self.form.addRow("Decoder", self.decoder)
        self.beam = self.add_number("Beam", 0, 0, 100_000, "none")
        self.binarize = SchemeBox(FOR_DECODING, settings.binarize or "none", short=True)
        self.form.addRow("Binarize", self.binarize)
        limit = settings.distortion_limit
        self.distortion_limit = self.add_number(
            "Distortion limit",
            DEFAULT_DISTORTION_LIMIT if limit is None else limit,
            0,
            MAX_DISTORTION_LIMIT,
        )
        self.nbest = self.add_number("k-best list size", 1, 1, 10_000)
        self.unique = QCheckBox("List each string only once")
        self.form.addRow("", self.unique)
        self._reset_beam()
        if settings.beam is not None and decoder.default_beam is not None:
            self.beam.setValue(settings.beam)
        self.decoder.currentIndexChanged.connect(self._reset_beam)
        self.input.edit.textChanged.connect(self.references.edit.clear)

    def get_settings(self) -> Decoding:
        beam = self.beam.value() if self.beam.isEnabled() else None
        scheme = None if self.binarize.scheme == "none" else self.binarize.scheme
        files, paths = self._settings, (self.input.path, self.references.path)
        if paths != (files.input, files.references):
            kept_format = files.input_format if paths[0] == files.input else None
            files = files.with_files_of(Decoding(*paths, input_format=kept_format))
        if self.distortion_limit.isEnabled():
            files = replace(files, distortion_limit=self.distortion_limit.value())
        return replace(files, decoder=self.decoder.currentText(), beam=beam, binarize=scheme)

    def _reset_beam(self) -> None:
        decoder = DECODERS[self.decoder.currentText()]
        default = decoder.default_beam
        self.binarize.setEnabled(decoder.direction == "bottom-up")
        self.distortion_limit.setEnabled(decoder.supported_rules == "phrases")
        self.beam.setEnabled(default is not None)
        self.beam.setValue(default or 0)
