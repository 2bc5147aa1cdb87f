"""A translated input file, with a record of the model and the settings that produced it."""

import hashlib
import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from zlib_ng import zlib_ng

from engine.core.files import FileVersion
from engine.grammar.weights import get_weight
from engine.search import DECODERS
from workbench.analysis.diagnosis import Diagnosis
from workbench.analysis.outputs import SystemOutput
from workbench.batch import Outcome
from workbench.experiments.model_record import ModelRecord
from workbench.project import Decoding, Project
from workbench.reporting.tables import TextTable
from workbench.translation.file_translator import OutputRequest

_BLOCK_BYTES = 1 << 20
_MAX_CHECKSUM_BYTES = 1 << 27
_MIN_LISTED_DIFFERENCE = 0.005


class PackedOutcomes:
    """Outcomes that are unpickled on access, so that long k-best lists reach the window at once."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._pickles, self.texts = list[bytes](), list[str]()
        self.failure_count = 0
        for outcome in outcomes:
            self._pickles.append(pickle.dumps(outcome))
            self.texts.append(outcome.tokenized_text)
            self.failure_count += outcome.problem is not None

    def __len__(self) -> int:
        return len(self._pickles)

    def __getitem__(self, index: int) -> Outcome:
        return pickle.loads(self._pickles[index])

    def __iter__(self) -> Iterator[Outcome]:
        return map(pickle.loads, self._pickles)


@dataclass(frozen=True, eq=False)
class TranslatedFile:
    started: str
    settings: Decoding
    request: OutputRequest
    model: ModelRecord
    fingerprint: str
    """Identifies the model without its edits; see `compute_fingerprint`."""
    sources: list[str]
    """The words of each input, or an empty string for a failed parse."""
    input_texts: list[str]
    """Each input as its file has it."""
    references: list[str]
    outcomes: PackedOutcomes
    seconds: float
    warnings: Sequence[str] = ()
    diagnoses: dict[int, Diagnosis | None] = field(default_factory=dict)
    grammar_signature: str | None = None
    """The properties of the edited grammar that affect the search of every input. Not stored."""

    def to_system_output(self, name: str) -> SystemOutput:
        # The input file's trailing blank lines are not translated, but may have references.
        padding = [""] * (len(self.references) - len(self.sources))
        texts, sources = self.outcomes.texts + padding, self.sources + padding
        return SystemOutput(texts, self.references, sources, name, self.diagnoses)

    def list_entries(self) -> list[tuple[str, str]]:
        """Return the kind and the text of each setting, edit and weight."""
        settings = vars(get_search_key(self.settings)).items()
        return [
            ("started", self.started),
            ("time", f"{self.seconds:.2f} s"),
            *(
                (name.replace("_", " "), str(value))
                for name, value in settings
                if value is not None
            ),
            *self.model.list_entries(),
        ]

    def find_difference(self, project: Project) -> str | None:
        """Return what differs in `project`: `model`, `edits` or `search settings`, or None."""
        if self.fingerprint != compute_fingerprint(project):
            return "model"
        if self.model.edits != project.model.edits:
            return "edits"
        is_same_search = get_search_key(self.settings) == get_search_key(project.decode)
        return None if is_same_search else "search settings"

    def restore_project(self, project: Project) -> Project | None:
        """Return `project` with this run's edits and settings, or None if its files differ."""
        if self.fingerprint != compute_fingerprint(project):
            return None
        model = replace(project.model, edits=self.model.edits)
        return replace(project, model=model, decode=self.settings)


def compare_features(baseline: TranslatedFile, run: TranslatedFile, index: int) -> TextTable:
    """Return the features whose weighted values differ in two translations of sentence `index`."""
    rows, sides = [], (baseline, run)
    bests = [side.outcomes[index].translations[:1] for side in sides if index < len(side.outcomes)]
    if len(bests) == 2 and all(bests):
        for name in sorted(bests[0][0].features | bests[1][0].features):
            before, after = (
                get_weight(side.model.weights, name) * best.features.get(name, 0)
                for side, [best] in zip(sides, bests, strict=True)
            )
            if abs(after - before) >= _MIN_LISTED_DIFFERENCE:
                rows.append((name, f"{before:z.2f}", f"{after:z.2f}", f"{after - before:+.2f}"))
    return TextTable(("Weighted", "Baseline", "Output", "Δ"), rows, "<>>>")


def get_search_key(settings: Decoding) -> Decoding:
    """Return `settings` without their files, and with the decoder's default beam made explicit."""
    decoder = DECODERS.get(settings.decoder or "")  # A plugin's decoder may not be loaded.
    default_beam = decoder.default_beam if decoder else None
    beam = default_beam if settings.beam is None or default_beam is None else settings.beam
    scheme = settings.binarize or "none"
    return replace(settings.with_files_of(Decoding()), beam=beam, binarize=scheme)


def compute_fingerprint(project: Project) -> str:
    """Return a digest of all that determines the translations, except edits and search settings.

    It depends on the content of the files and not on their paths, so a project can be moved.
    """
    model = project.model
    paths = [model.grammar, model.lm, model.weights, model.parser]  # Stored digests use this order.
    paths += [path for path in model.list_paths() if path not in paths]
    parts = [
        *(path and _compute_file_digest(FileVersion.read(path)) for path in paths),
        *(model.binarize_trees, model.start, model.invert, model.transform),
        *map(str, project.debugger.trees),
        *model.omitted,
    ]
    return hashlib.blake2b(repr(parts).encode(), digest_size=12).hexdigest()


@lru_cache(maxsize=16)
def _compute_file_digest(version: FileVersion) -> tuple[int, ...] | None:
    """Return the size and the checksum of a file.

    Reading a large file would block the window, so its modification time stands for its rest.
    """
    try:
        status, checksum = version.path.stat(), 0
        is_large = status.st_size > _MAX_CHECKSUM_BYTES
        with version.path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                checksum = zlib_ng.crc32(block, checksum)
                if is_large:
                    break
    except OSError:
        return None
    return status.st_size, checksum, int(status.st_mtime) * is_large
