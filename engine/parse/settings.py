"""The settings for building and pruning the forest of an input, and their defaults."""

from dataclasses import dataclass, replace
from numbers import Real

from engine.core.errors import EspalierError
from engine.corpus.detection import check_corpus_format
from engine.corpus.lattice_values import check_lattice_values
from engine.grammar.grammar import Grammar
from engine.transform.schemes import FOR_DECODING, choose_scheme

DEFAULT_DISTORTION_LIMIT = 6
MAX_DISTORTION_LIMIT = 62
"""The search stores a coverage vector in one machine word."""
MIN_THRESHOLD = 0.001
"""Below this, rounding errors could prune the best hypothesis of a cell."""


def get_threshold_error(threshold: object) -> str | None:
    """Return why `threshold` is not a valid pruning threshold, or None if it is."""
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if is_number and threshold >= MIN_THRESHOLD:  # type: ignore[operator]
        return None
    return f"threshold must be a number of at least {MIN_THRESHOLD}, or inf, got {threshold!r}"


def get_forest_threshold_error(threshold: object) -> str | None:
    """Return why `threshold` is not valid for pruning a parse forest, or None if it is."""
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if is_number and threshold >= 0:  # type: ignore[operator]
        return None
    return f"forest_threshold must be a number of at least 0, got {threshold!r}"


@dataclass(frozen=True, kw_only=True)
class ParsingFields:
    """The fields of `Parsing`, without validation, for records that store them among others."""

    glue: bool | None = None
    """Whether constituents of any category may be concatenated, instead of a start symbol."""
    copy: bool | None = None
    """Whether any word may be copied through as an X."""
    span_limit: int | None = None
    """The maximum number of words under a rule other than glue; 0 means no limit."""
    binarize: str | None = None
    """The scheme for the rules that parse a sentence, or for the edges of a matched tree."""
    distortion_limit: int | None = None
    """The maximum jump between one phrase and the next, in words."""
    input_format: str | None = None
    """One of `INPUT_FORMATS`, for bracketed input that could have several."""
    lattice_values: str | None = None
    """The meaning of the numbers on a word lattice's arcs, a key of `LATTICE_VALUES`."""
    threshold: float | None = None
    """How far below the best of its cell, in model score, the parser and the search keep a
    hypothesis. A decoder without threshold pruning ignores it."""
    forest_threshold: float | None = None
    """If above 0, the tree parser returns a forest, pruned this many nats below its best tree."""


@dataclass(frozen=True)
class Parsing(ParsingFields):
    """The settings for building and pruning an input's forest. None selects the default."""

    def __post_init__(self) -> None:
        if (self.span_limit or 0) < 0:
            raise EspalierError(
                f"span_limit must be a number of words, or 0 for no limit, got {self.span_limit}"
            )
        if not 0 <= (self.distortion_limit or 0) <= MAX_DISTORTION_LIMIT:
            raise EspalierError(
                f"distortion_limit must be between 0 and {MAX_DISTORTION_LIMIT}, got "
                f"{self.distortion_limit}"
            )
        if self.threshold is not None and (cause := get_threshold_error(self.threshold)):
            raise EspalierError(cause)
        if cause := get_forest_threshold_error(self.forest_threshold or 0):
            raise EspalierError(cause)
        choose_scheme(self.binarize or "none", FOR_DECODING)
        check_corpus_format(self.input_format)
        check_lattice_values(self.lattice_values)

    def for_grammar(self, grammar: Grammar) -> Parsing:
        """Return these settings with each None replaced by the default for `grammar`."""
        is_learned, conventions = (
            grammar.provenance.origin != "typed",
            grammar.provenance.conventions,
        )
        # A system's tables include its glue rules, and have their own span limits.
        default_glue = grammar.shape.is_phrasal if conventions.tables else is_learned
        default_copy = {"default": is_learned, "none": False}.get(conventions.copy_policy, True)
        glue = default_glue if self.glue is None else self.glue
        copy = default_copy if self.copy is None else self.copy
        default_span_limit = (20 if grammar.shape.has_syntax else 10) if glue and is_learned else 0
        if conventions.tables:
            default_span_limit = conventions.main_span_limit
        span_limit = default_span_limit if self.span_limit is None else self.span_limit
        distortion_limit = (
            DEFAULT_DISTORTION_LIMIT if self.distortion_limit is None else self.distortion_limit
        )
        return replace(
            self,
            glue=glue,
            copy=copy,
            span_limit=span_limit,
            binarize=self.binarize or "none",
            distortion_limit=distortion_limit,
        )
