"""Feature weights. A derivation scores the sum of weight x feature, and higher is better."""

import difflib
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType

from engine.core.errors import EspalierError, InputError
from engine.core.files import (
    SPACE,
    FilePath,
    normalize_text,
    read_lines,
    read_text,
    split_tokens,
    write_lines,
    write_text,
)
from engine.corpus.lattice_values import DEFAULT_LATTICE_WEIGHTS
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.grammar import Grammar

Weights = Mapping[str, float]

MAX_MAGNITUDE = 1e100
"""The bound on the magnitude of scores and weights, so that no sum of them overflows."""

CDEC_SCORE_PREFIX, JOSHUA_SCORE_PREFIX = "PhraseModel_", "tm_pt_"
"""The name prefixes of those toolkits' unnamed scores, which an index from 0 follows."""

UNKNOWN_SIGN_MESSAGE = (
    "the grammar's scores have no names, so they may be cdec's, which are used as written, or "
    "Joshua's, which are negated; specify the dialect (--from cdec or --from joshua)"
)

LOG_PROBABILITY = "logp"
"""The feature that holds the natural log of a rule's plain probability."""

FALLBACK_FEATURE = "unk"
DISTORTION_FEATURE = "distortion"
PARSE_FEATURE = "parse"
DEFAULT_PARSE_WEIGHT = 0.2
INPUT_WEIGHTS: Weights = MappingProxyType(
    {PARSE_FEATURE: DEFAULT_PARSE_WEIGHT, **DEFAULT_LATTICE_WEIGHTS}
)
"""The weights of the features of a parse forest or a lattice, for weights that omit them."""

DECODER_FEATURES = ("lm", "lmunk", FALLBACK_FEATURE, "glue", DISTORTION_FEATURE, PARSE_FEATURE)
"""Features that the decoder adds to those on the rules."""

DEFAULT_WEIGHTS: Weights = MappingProxyType(
    {
        "egfp": 0.085,
        "fgep": 0.07,
        "egfl": 0.06,
        "fgel": 0.065,
        "p": 0.18,
        "w": 0.265,
        "lm": 0.3,
        "unk": -10.0,
        "glue": -0.5,
        DISTORTION_FEATURE: 0.08,
        LOG_PROBABILITY: 1.0,
    }
)
IMPLICIT_WEIGHTS: Weights = MappingProxyType(
    {
        name: DEFAULT_WEIGHTS[name]
        for name in ("lm", FALLBACK_FEATURE, DISTORTION_FEATURE, LOG_PROBABILITY)
    }
)
"""The defaults that also apply to weights that omit them, since 0 would disable a safeguard."""

_ZERO_BY_DEFAULT = ("lmunk", "itg", "Unweighted", TABLE_FEATURE)
"""Features that Espalier writes itself, and that the default weights omit on purpose."""
_MAX_DENSE_FEATURES = 20
"""Above this count, unweighted features are taken as sparse, which weights files may omit."""
_MIN_NAME_SIMILARITY = 0.74
"""The `difflib` ratio from which an unused weight is taken as a misspelled feature name."""

_ALIASES = {"LanguageModel": "lm", "Glue": "glue", "PassThrough": "unk"}
_match_entry = re.compile(r"(\S+?)(?:\s*=\s*|\s+)([^\s=]+)(?:\s+#.*)?", re.ASCII).fullmatch
_match_vector = re.compile(r"([^\s=#]+)=((?:\s+[^\s=#]+){2,})(?:\s*#.*)?", re.ASCII).fullmatch
_match_section = re.compile(r"\[[\w-]+\](\s*#.*)?").fullmatch
_WEIGHT_SECTIONS = frozenset({"[weight]", "[weight_vals]"})


class UnmatchedWeight(EspalierError):
    """A weight has no feature while a feature has no weight, which suggests a misspelling."""


def read_weights(path: FilePath, *, keeps_names: bool = False) -> dict[str, float]:
    """Read lines of `name=value`, `name value` or `Name= value value ...` from `path`.

    Of a Moses or Travatar configuration, only the section of weights is read. Unless `keeps_names`,
    cdec's names of the decoder's features are replaced by Espalier's.
    """
    weights: dict[str, float] = {}
    for line_number, written_name, text in _iter_entries(path):
        name = written_name if keeps_names else _ALIASES.get(written_name, written_name)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(
                path, line_number, f"the weight of {name} must be a number, got {text!r}"
            )
        if name in weights:
            raise InputError(
                path, line_number, f"{name} already has a weight; keep one of the lines"
            )
        weights[name] = value
    if not weights:
        raise InputError(path, None, "the file contains no weights; expected lines of name=value")
    return weights


def _iter_entries(path: FilePath) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the name and the text of each weight in `path`."""
    lines = [line.strip(SPACE) for line in read_lines(path)]
    has_sections, section = not _WEIGHT_SECTIONS.isdisjoint(lines), ""
    for line_number, text in enumerate(lines, 1):
        if has_sections and _match_section(text):
            section = text
        elif not text or text.startswith("#") or (has_sections and section not in _WEIGHT_SECTIONS):
            continue
        elif section == "[weight_vals]":
            for token in split_tokens(text):
                name, _, value = token.rpartition("=")
                yield line_number, name, value
        elif entry := _match_entry(text):
            yield line_number, entry[1], entry[2]
        elif vector := _match_vector(text):
            values = split_tokens(vector[2])
            for name, value in zip(list_vector_names(vector[1], len(values)), values, strict=True):
                yield line_number, name, value
        else:
            raise InputError(path, line_number, f"expected one name=value, found {text[:40]!r}")


def list_vector_names(name: str, count: int) -> list[str]:
    """Return the names of the `count` weights that Moses lists after `name`."""
    return [name] if count == 1 else [f"{name}_{index}" for index in range(count)]


def has_moses_layout(path: FilePath) -> bool:
    """Return whether `path` has sections or vectors, which `update_weights_file` cannot keep."""
    lines = (line.strip(SPACE) for line in read_lines(path))
    return any(line in _WEIGHT_SECTIONS or _match_vector(line) for line in lines)


def write_weights(weights: Weights, path: FilePath) -> None:
    write_text(path, "".join(f"{name}={value}\n" for name, value in weights.items()))


def update_weights_file(weights: Weights, path: FilePath) -> None:
    """Make `weights` the content of the existing `path`, and keep its comments and line order."""
    unwritten_weights, lines = dict(weights), []
    for line in read_text(path).split("\n")[:-1]:
        text = line.strip(SPACE)
        if text.startswith("#") or not (entry := _match_entry(text)):
            lines.append(line)
        elif (name := _ALIASES.get(entry[1], normalize_text(entry[1]))) in unwritten_weights:
            lines.append(
                f"{text[: entry.start(2)]}{unwritten_weights.pop(name)}{text[entry.end(2) :]}"
            )
    write_lines(path, [*lines, *(f"{name}={value}" for name, value in unwritten_weights.items())])


def get_weight(weights: Weights, name: str) -> float:
    """Return the weight of the feature `name`, which for an input's feature may be its default."""
    return weights.get(name, INPUT_WEIGHTS.get(name, 0.0))


def has_weight_with_prefix(weights: Iterable[str], prefix: str) -> bool:
    """Return whether the name of one of `weights` starts with `prefix`."""
    return any(name.startswith(prefix) for name in weights)


def check_weight_range(weights: Weights) -> None:
    """Raise `EspalierError` if one of `weights` is NaN or has a magnitude of 1e100 or more."""
    if invalid_names := [
        name for name, weight in weights.items() if not abs(weight) < MAX_MAGNITUDE
    ]:
        raise EspalierError(
            f"the weight of {invalid_names[0]} must be a number below {MAX_MAGNITUDE:g}"
        )


def resolve_weights(
    weights: Weights | None,
    grammar: Grammar,
    has_lm: bool = False,
    function_weights: Weights = MappingProxyType({}),
    renamed_features: Collection[str] = (),
) -> dict[str, float]:
    """Return `weights` with the implicit weights that `grammar` needs, or the defaults for None.

    `has_lm` is whether decoding uses a language model, and `function_weights` has the defaults of
    the feature functions. `renamed_features` get no weight. Raise `EspalierError` if a feature
    appears to have weight 0 by mistake.
    """
    check_weight_range(weights or {})
    if grammar.provenance.sign_unknown and not has_weight_with_prefix(
        {*(weights or ()), *renamed_features}, CDEC_SCORE_PREFIX
    ):
        raise EspalierError(UNKNOWN_SIGN_MESSAGE)
    rule_features = [name for name in grammar.feature_names if name not in renamed_features]
    if weights is None:
        weights, implicit_weights = DEFAULT_WEIGHTS, {}
        check_all_weighted({**function_weights, **weights}, rule_features)
    else:
        active_features = [FALLBACK_FEATURE, *rule_features]
        active_features += ["lm"] * has_lm + [DISTORTION_FEATURE] * grammar.shape.is_phrasal
        if not grammar.provenance.conventions.tables:  # A toolkit takes a missing weight as 0.
            _check_misspelled_names(
                weights, rule_features, has_lm and "lm" not in renamed_features, function_weights
            )
        implicit_weights = {
            name: weight for name, weight in IMPLICIT_WEIGHTS.items() if name in active_features
        }
    resolved_weights = {**weights, **implicit_weights, **function_weights, **weights}
    return {
        name: weight
        for name, weight in resolved_weights.items()
        if name not in renamed_features or name in function_weights
    }


def find_unweighted_features(weights: Weights, feature_names: Iterable[str]) -> list[str]:
    """Return those of `feature_names` that have weight 0 only because `weights` omits them."""
    weighted_names = {*weights, *IMPLICIT_WEIGHTS, *_ZERO_BY_DEFAULT}
    return [name for name in dict.fromkeys(feature_names) if name not in weighted_names]


def check_all_weighted(weights: Weights, feature_names: Iterable[str]) -> None:
    """Raise `EspalierError` if `weights`, which come from no file, omit one of `feature_names`."""
    if unweighted := find_unweighted_features(weights, feature_names):
        raise EspalierError(
            f"there is no default weight for {_format_names(unweighted)}; give a file of weights "
            f"(--weights) with a line such as {unweighted[0]}=1"
        )


def _check_misspelled_names(
    weights: Weights, feature_names: Sequence[str], has_lm: bool, function_names: Collection[str]
) -> None:
    """Raise `UnmatchedWeight` if a name in `weights` appears to be a misspelled feature name."""
    unweighted = find_unweighted_features(weights, feature_names)
    unused = find_unused_weights(weights, [*feature_names, *function_names])
    if not unweighted or weights.keys() & feature_names:
        unused = [name for name in unused if name not in DEFAULT_WEIGHTS]
    if weights.items() >= DEFAULT_WEIGHTS.items():
        check_all_weighted(weights, feature_names)
    if len(unweighted) > _MAX_DENSE_FEATURES:
        if len(unused) > _MAX_DENSE_FEATURES:
            return
        unweighted = []  # Only a similar name then indicates a mistake.
    unweighted += ["lm"] * (has_lm and "lm" not in weights)
    omitted = [
        name for name in (*DECODER_FEATURES, *feature_names, *function_names) if name not in weights
    ]
    for name in unused:
        if similar := difflib.get_close_matches(
            name.lower(), omitted, n=1, cutoff=_MIN_NAME_SIMILARITY
        ):
            unused, unweighted = [name], similar
            break
    if unused and unweighted:
        raise UnmatchedWeight(
            f"there is a weight but no feature named {_format_names(unused)}, and a feature but no "
            f"weight named {_format_names(unweighted)}; correct the name, or give {unweighted[0]}=0"
        )


def _format_names(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")


def find_unused_weights(weights: Weights, rule_feature_names: Iterable[str]) -> list[str]:
    """Return the names in `weights` that are neither decoder features nor `rule_feature_names`."""
    feature_names = {*rule_feature_names, *DECODER_FEATURES, *INPUT_WEIGHTS}
    return [name for name in weights if name not in feature_names]


def format_exp_score(score: float) -> str:
    """Format e to the power of `score`, even if that is outside the range of a float.

    >>> format_exp_score(math.log(0.25)), format_exp_score(-2000)
    ('0.25', '2.57654e-869')
    """
    if abs(score) < 700:
        return f"{math.exp(score):.6g}"
    exponent, fraction = divmod(score / math.log(10), 1)
    return f"{10**fraction:.6g}e{exponent:+.0f}"


def round_score(value: float) -> float:
    """Round `value` to the six decimals of the output formats, and replace -0 with 0."""
    return round(float(value), 6) + 0.0
