"""What a configuration says, in terms that do not depend on its toolkit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from engine.core.errors import InputError
from engine.corpus.lattice_values import LATTICE_VALUES
from engine.features import Feature
from engine.grammar.conventions import Conventions, TableLimits
from engine.grammar.dialects.dialect import Dialect

LEFT_OUT = "it is left out"


class Unsupported(NamedTuple):
    """A feature or a setting that would change the scores, and that Espalier lacks."""

    name: str
    line: int | None
    description: str
    fallback: str | None = LEFT_OUT
    """What happens if the user goes on without it, or None if nothing could be translated."""

    def __str__(self) -> str:
        location = f" (line {self.line})" if self.line else ""
        outcome = f"; without it, {self.fallback}" if self.fallback not in (None, LEFT_OUT) else ""
        return f"{self.name}{location}: {self.description}{outcome}"


class UnsupportedError(InputError):
    """A system has `unsupported` parts that the user has not chosen to go without."""

    def __init__(self, path: Path, unsupported: Sequence[Unsupported]) -> None:
        lines = ["the system uses what Espalier lacks, so its scores would differ:"]
        lines += [f"  {item}" for item in unsupported]
        if all(item.fallback for item in unsupported):
            names = ",".join(dict.fromkeys(item.name for item in unsupported))
            lines.append(f"to go on regardless, give --without {names}")
        super().__init__(path, None, "\n".join(lines))
        self.args, self.unsupported = (path, unsupported), unsupported


class Table(NamedTuple):
    """A grammar of a system."""

    source: Path | str
    """Its file, or the text of the glue rules that the toolkit adds by itself."""
    dialect: Dialect
    limits: TableLimits
    dense_names: Sequence[str] = ()
    """For a Moses table, the names of all its scores."""
    sparse_prefix: str = ""
    added_features: Mapping[str, float] = MappingProxyType({})
    """The features that every rule of this table has besides its own."""


class LanguageModelEntry(NamedTuple):
    path: Path
    name: str
    unknown_name: str | None = None
    """The feature that counts the words that the model lacks."""
    scale: float = 1.0
    """The feature's value for a log10 probability of 1."""
    max_order: int | None = None
    """The order to which the toolkit would truncate the model."""
    is_berkeley: bool = False


class ReorderingEntry(NamedTuple):
    path: Path
    name: str
    model_type: str
    score_count: int


@dataclass
class System:
    """A toolkit's model and search settings. A reader fills in the fields."""

    toolkit: str
    path: Path
    tables: list[Table] = field(default_factory=list)
    lms: list[LanguageModelEntry] = field(default_factory=list)
    reordering: ReorderingEntry | None = None
    features: list[Feature] = field(default_factory=list)
    """The features that need no file."""
    weights: dict[str, float] = field(default_factory=dict)
    """The weights that the configuration itself holds."""
    weights_path: Path | None = None
    conventions: Conventions = field(default_factory=Conventions)
    start: tuple[str, ...] = ()
    """The goal. If it is empty, it is the head of the rules that read `</s>`, if there are any."""
    default_label: str = "X"
    copy_feature: tuple[str, float] | None = None
    """The name of the feature of a copied word, and its value."""
    copy_probabilities: dict[str, float] = field(default_factory=dict)
    """The target labels of a copied word, if the logs of these values replace the usual value."""
    unknown_labels_path: Path | None = None
    """The file that holds `copy_probabilities`."""
    tree_binarization: str | None = None
    is_phrase_based: bool = False
    decoder: str = "cube"
    """The decoder whose `beam` means what the toolkit's does."""
    beam: int | None = None
    distortion_limit: int | None = None
    unsupported: list[Unsupported] = field(default_factory=list)
    unsupported_weights: str | None = None
    """A pattern for the features that Espalier lacks, and that matter only if they are weighted."""
    lines_by_path: dict[Path, int] = field(default_factory=dict)
    """The line that names each file."""

    @property
    def lattice_values(self) -> str | None:
        return name if (name := self.toolkit.lower()) in LATTICE_VALUES else None

    @property
    def grammar_paths(self) -> list[Path]:
        return [table.source for table in self.tables if isinstance(table.source, Path)]
