"""Reads moses.ini, for the phrase-based decoder and for the chart decoder."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from engine.core.errors import EspalierError
from engine.core.files import normalize_text
from engine.features import RenamedFeature, RulePenalty, WordPenalty
from engine.features.reordering_table import ReorderingModel
from engine.features.toolkit_scales import MOSES_LM_SCALE, UNKNOWN_WORD_VALUE
from engine.grammar.conventions import TableLimits
from engine.grammar.dialects import moses
from engine.grammar.symbols import Symbol
from engine.grammar.weights import DISTORTION_FEATURE, list_vector_names
from workbench.systems.moses_legacy import convert_old_sections
from workbench.systems.parsing import Entry, Reader, derive_dialect
from workbench.systems.records import LanguageModelEntry, ReorderingEntry, Table

_SHORT_KEYS = {"dl": "distortion-limit", "s": "stack", "cbp": "cube-pruning-pop-limit"}
_HARMLESS_KEYS = r"""
    v | verbose | description | threads | th | show-weights | (segment-)?time-out | input-file | b
    | (beam|early-discarding|translation-option)-threshold | stack-diversity | cube-pruning-.+
    | max-(partial-trans-opt|trans-opt-per-coverage) | disable-discarding | rule-limit
    | (print|report|output|include|n-best|translation|server|session|unknown-word|l?mbr)-.+
    | mark-unknown | (alignment-output|references)(-file)? | labeled-n-best-list | lattice-samples
    | sort-word-alignment | recover-input-path | start-translation-id | xml-brackets | no-cache
    | min(phr|lexr)-memory | clean-lm-cache | s2t-parsing-algorithm | ttable-limit | server
    | unpruned-search-graph | tree-translation-details | (use-)?persistent-cache(-size)?
"""
_HARMLESS_OPTIONS = (
    *("name", "num-features", "tuneable", "tuneable-components", "verbosity", "filterable"),
    *("factor", "input-factor", "output-factor", "order", "lazyken", "load", "cache-size"),
)
_TEXT_TABLES = ("PhraseDictionaryMemory", "PhraseDictionaryScope3")
_OPTIONS = {
    **dict.fromkeys(_TEXT_TABLES, ("path", "table-limit")),
    **dict.fromkeys(("KENLM", "SRILM", "IRSTLM", "ReloadingLM"), ("path", "oov-feature")),
    **dict.fromkeys(("WordPenalty", "PhrasePenalty", "UnknownWordPenalty", "Distortion"), ()),
    "LexicalReordering": ("path", "type"),
    "InputFeature": ("num-input-features", "real-word-count"),
}


class _Feature(NamedTuple):
    kind: Entry
    name: str
    options: dict[str, Entry]

    @property
    def is_table(self) -> bool:
        return self.kind.text.startswith(("PhraseDictionary", "ProbingPT", "Mmsapt", "RuleTable"))


class MosesReader(Reader):
    def read(self) -> None:
        self.read_sections(has_trailing_comments=True)
        self.settings = {_SHORT_KEYS.get(key, key): items for key, items in self.settings.items()}
        convert_old_sections(self)
        self._read_search()
        self._vectors = self._parse_weights()
        self._has_factors = False
        features = self._parse_features()
        self._read_factors(features)
        self._read_tables([feature for feature in features if feature.is_table])
        for feature in features:
            if not feature.is_table and self._is_supported(feature):
                self._add_feature(feature)
        self._read_sparse_weights(features)
        self._read_unknown_words()
        self.refuse_other_settings(_HARMLESS_KEYS)

    def _read_search(self) -> None:
        system, entry = self.system, self.take("search-algorithm", "0")
        algorithm = self.parse_integer(entry, "search-algorithm")
        if algorithm not in (0, 1, 3, 4, 5):
            self.refuse("search-algorithm", entry, f"algorithm {algorithm} is not supported", None)
        system.is_phrase_based = algorithm in (0, 1, 4)
        stack, pop_limit = (
            self.take_integer("stack", 200),
            self.take_integer("cube-pruning-pop-limit", 1000),
        )
        system.decoder = {0: "phrase-stack", 1: "phrase", 4: "phrase-stack"}.get(algorithm, "cube")
        system.beam = stack if system.decoder == "phrase-stack" else pop_limit
        system.distortion_limit = self.take_distortion_limit("distortion-limit", -1)
        system.default_label = normalize_text(self.take("non-terminals", "X").text)
        self.set_conventions(has_sentence_markers=not system.is_phrase_based, has_escapes=True)
        if (entry := self.take("inputtype", "0")).text not in ("0", "2", "3"):
            description = f"input type {entry.text} is not supported"
            self.refuse("inputtype", entry, description, "the input is text or PLF lattices")
        if (entry := self.take("xml-input", "pass-through")).text != "pass-through":
            self.refuse("xml-input", entry, "XML markup is not supported", "tags are plain words")

    def _parse_weights(self) -> dict[str, list[Entry]]:
        vectors = {}
        for entry in self.take_all("weight"):
            name, *values = entry.split()
            if not (values and name.text.endswith("=") and name.text != "="):
                self.fail(entry, f"expected Name= value ..., found {entry.text[:40]!r}")
            if name.text[:-1] in vectors:
                self.fail(entry, f"{name.text[:-1]} already has weights; keep one of the lines")
            vectors[name.text[:-1]] = values
        return vectors

    def _parse_features(self) -> list[_Feature]:
        features, counts = dict[str, _Feature](), Counter[str]()
        for entry in self.take_all("feature"):
            kind, *arguments = entry.split()
            if "name" in (options := self.parse_pairs(arguments)):
                name = self.require(options, "name", kind).text
            else:
                name = f"{kind.text}{counts[kind.text]}"
                counts[kind.text] += 1
            if name in features:
                self.fail(entry, f"two features have the name {name}")
            features[name] = _Feature(kind, name, options)
        return list(features.values())

    def _read_factors(self, features: list[_Feature]) -> None:
        self._delimiter = self.take("factor-delimiter", "|").text
        entries = [*self.take_all("input-factors"), *self.take_all("output-factors")]
        entries += [item for feature in features for item in _list_factors(feature)]
        if factored := [entry for entry in entries if entry.text != "0"]:
            fallback = "only factor 0 is used, and the input must have no other"
            self.refuse("factors", factored[0], "factors are not supported", fallback)
        self._has_factors = bool(factored)

    def _is_supported(self, feature: _Feature) -> bool:
        """Return whether `feature` can be used, and refuse it otherwise."""
        kind, name, options = feature
        if kind.text not in _OPTIONS:
            remedy = "; name its text table as PhraseDictionaryMemory" * feature.is_table
            self.refuse(name, kind, f"{kind.text} is not supported{remedy}")
        elif any(entry.text.split(",")[0] != "0" for entry in _list_factors(feature)):
            self.refuse(name, kind, "it does not score factor 0")
        else:
            return not self.refuse_options(name, options, _HARMLESS_OPTIONS + _OPTIONS[kind.text])
        return False

    def _take_weights(self, feature: _Feature, count: int) -> list[str]:
        """Set the `count` weights of `feature`, which are 1 by default, and return their names."""
        values = self._vectors.pop(feature.name, None) or [Entry(0, "1")] * count
        if len(values) != count:
            cause = f"{feature.name} has {count} scores, but {len(values)} weights"
            self.fail(values[0], cause)
        for name, value in zip(
            names := list_vector_names(feature.name, count), values, strict=True
        ):
            self.set_weight(name, value)
        return names

    def _get_integer(self, feature: _Feature, key: str, default: int, minimum: int = 0) -> int:
        return self.parse_integer(feature.options.get(key, Entry(0, str(default))), key, minimum)

    def _get_score_count(self, feature: _Feature) -> int:
        entry = self.require(feature.options, "num-features", feature.kind)
        if (count := self.parse_integer(entry, "num-features", 1)) > 1000:
            self.fail(entry, f"num-features must be at most 1,000, got {count}")
        return count

    def _read_mapping(self, table_count: int) -> dict[int, int]:
        """Return the index of each decoding path by the index of the table that it uses."""
        path_indices: dict[int, int] = {}
        for entry in self.take_all("mapping"):
            fields = entry.split()
            if len(fields) not in (2, 3) or fields[-2].text not in ("T", "G"):
                self.fail(entry, f"expected a step such as 0 T 0, found {entry.text[:40]!r}")
            path_index = self.parse_integer(fields[0], "a path's index") if fields[2:] else 0
            table_index = self.parse_integer(fields[-1], "a table's index")
            if fields[-2].text == "G" or path_index in path_indices.values():
                description = "a decoding path with several steps is not supported"
                self.refuse("mapping", entry, description, "only its first table is used")
            elif table_index >= table_count:
                self.fail(entry, f"there is no table {table_index}; [feature] has {table_count}")
            else:
                path_indices[table_index] = path_index
        if not path_indices:
            self.fail(Entry(0, ""), "the configuration lacks a [mapping] with a step such as 0 T 0")
        return path_indices

    def _read_tables(self, features: list[_Feature]) -> None:
        system, path_indices = self.system, self._read_mapping(len(features))
        spans = [
            self.parse_integer(item, "max-chart-span") for item in self.take_all("max-chart-span")
        ]
        max_phrase_length = self.take_integer("max-phrase-length", 20)
        for table_index, path_index in path_indices.items():
            if not self._is_supported(feature := features[table_index]):
                continue
            names = self._take_weights(feature, self._get_score_count(feature))
            span_limit = spans[path_index] if path_index < len(spans) else 20
            limits = TableLimits(
                max_phrase_length if system.is_phrase_based else span_limit,
                self._get_integer(feature, "table-limit", 20),
            )
            read_chunk = partial(_read_first_factor, self._delimiter if self._has_factors else None)
            dialect = derive_dialect(moses.UNFACTORED, read_chunk=read_chunk)
            path = self.locate_file(self.require(feature.options, "path", feature.kind))
            system.tables.append(Table(path, dialect, limits, names, f"{feature.name}_"))
        first_name = features[next(iter(path_indices))].name
        system.unsupported = [  # The other tables hold only glue, or few rules.
            item._replace(fallback=None) if item.name == first_name else item
            for item in system.unsupported
        ]
        # The reader of Moses tables reserves these two sparse names.
        system.unsupported_weights = r"(PhraseDictionaryMemory|TranslationModel)\d+_[pw]"

    def _add_feature(self, feature: _Feature) -> None:
        system, (kind, name, _) = self.system, feature
        match kind.text:
            case "WordPenalty":
                system.features.append(WordPenalty(name, -1.0))
            case "PhrasePenalty":
                system.features.append(RulePenalty(name, 1.0))
            case "UnknownWordPenalty":
                system.copy_feature = name, UNKNOWN_WORD_VALUE
            case "Distortion":
                system.features.append(RenamedFeature(DISTORTION_FEATURE, name))
            case "InputFeature":
                if self._get_integer(feature, "real-word-count", 0) or name != "InputFeature0":
                    self.refuse(name, kind, "real-word-count and other names are not supported")
                else:
                    self._take_weights(feature, self._get_integer(feature, "num-features", 1, 1))
                return
            case "LexicalReordering":
                self._add_reordering(feature)
                return
            case _:
                self._add_language_model(feature)
                return
        self._take_weights(feature, 1)

    def _add_language_model(self, feature: _Feature) -> None:
        kind, name, options = feature
        if kind.text in ("SRILM", "IRSTLM"):
            description = f"{kind.text} scores unknown words in its own way"
            self.refuse(kind.text, kind, description, "KenLM reads the model")
        counts_unknown = options.get("oov-feature", Entry(0, "0")).text in ("1", "true", "yes")
        name, *unknown_name = self._take_weights(feature, 1 + counts_unknown)
        path = self.locate_file(self.require(options, "path", kind))
        self.system.lms.append(
            LanguageModelEntry(path, name, next(iter(unknown_name), None), MOSES_LM_SCALE)
        )

    def _add_reordering(self, feature: _Feature) -> None:
        kind, name, options = feature
        model_type, count = self.require(options, "type", kind), self._get_score_count(feature)
        try:
            score_count = ReorderingModel.parse(model_type.text).score_count
        except EspalierError as error:
            self.refuse(name, kind, str(error))
            return
        if score_count != count:
            self.fail(kind, f"{model_type.text} has {score_count} scores, but num-features={count}")
        path = self.locate_file(self.require(options, "path", kind))
        binary_paths = (path.with_name(path.name + end) for end in (".minlexr", ".binlexr.idx"))
        if self.system.reordering:
            self.refuse(name, kind, "a second reordering model is not supported")
        elif not path.exists() and any(binary.exists() for binary in binary_paths):
            self.refuse(name, kind, "a binary reordering table is not supported; name its text")
        else:
            self._take_weights(feature, count)
            self.system.reordering = ReorderingEntry(path, name, model_type.text, count)

    def _read_sparse_weights(self, features: list[_Feature]) -> None:
        """Set the weights of the tables' sparse features. Other weights must have a feature."""
        prefixes = tuple(table.sparse_prefix for table in self.system.tables)
        for name, values in self._vectors.items():
            if name.startswith(prefixes) and len(values) == 1:
                self.set_weight(name, values[0])
            elif not any(f"{name}_".startswith(f"{feature.name}_") for feature in features):
                self.fail(values[0], f"[feature] has no feature for the weight {name}")

    def _read_unknown_words(self) -> None:
        copies_all = self.take_flag("always-create-direct-transopt")
        drops = self.take_flag("drop-unknown")
        self.set_conventions(
            copy_policy="all" if copies_all else "uncovered",
            drops_copies=drops,
            keeps_numbers=drops,
        )
        if (entry := self.take("unknown-lhs")).line and not self.system.is_phrase_based:
            self.system.unknown_labels_path = self.locate_file(entry)


def _list_factors(feature: _Feature) -> list[Entry]:
    keys = ("factor", "input-factor", "output-factor")
    return [feature.options[key] for key in keys if key in feature.options]


def _read_first_factor(delimiter: str | None, chunk: str, on_source: bool) -> list[Symbol]:
    if delimiter and not chunk.startswith("["):
        chunk = chunk.partition(delimiter)[0] or chunk
    return moses.UNFACTORED.read_chunk(chunk, on_source)
