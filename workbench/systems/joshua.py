"""Reads joshua.config, whose lines are `key = value` for settings and `name value` for weights."""

import re
from collections.abc import Hashable, Sequence

from engine.core.files import SPACE, normalize_text
from engine.features import LeftToRightFeature, RenamedFeature, RuleContext, WordPenalty
from engine.features.interface import Values
from engine.features.toolkit_scales import CDEC_WORD_VALUE, UNKNOWN_WORD_VALUE
from engine.grammar.conventions import TableLimits
from engine.grammar.dialects import cdec, moses
from engine.grammar.weights import DISTORTION_FEATURE
from workbench.systems.parsing import Entry, Reader, derive_dialect
from workbench.systems.records import LanguageModelEntry, Table

_LM_TYPES = ("LanguageModel", "StateMinimizingLanguageModel")
_LM_OPTIONS = ("lm_type", "lm_order", "lm_file", "minimizing", "oov_feature")
_OPTIONS = {
    "WordPenalty": ("value",),
    "PhrasePenalty": ("owner",),
    "OOVPenalty": (),
    "Distortion": (),
    "SourcePath": (),
}
_HARMLESS_KEYS = r"""
    v | c | config | version | topn | useuniquenbest | outputformat | includealignindex | threads
    | numparalleldecoders | server(type|port) | inputtype | inputfile | nbestlist | showweights
    | weightfile | amortize | filtergrammar | nodotchart | cachedrulessize | latticedecoding
    | projectcase | rescoreforestweight | fragmentmap | maxsourcelen | usesentspecifictm
    | addcombinedcost | usetreenbest | usekenlm | usecubeprune | usebeamandthresholdprune
    | regexpgrammar
"""
_SWITCHES = ("segmentoovs", "rescoreforest", "lowercase", "sourceannotations", "moses")
"""Joshua turns these on whatever their values are."""


class FinalDistortion(LeftToRightFeature):
    """Joshua's `Distortion` also counts the jump from the last phrase to the sentence's end."""

    feature_names = ("Distortion",)

    def score_extension(self, context: RuleContext, state: Hashable) -> tuple[Values, Hashable]:
        return {}, len(context.words) - context.end

    def score_final(self, state: Hashable) -> Values:
        return {"Distortion": -state} if isinstance(state, int) else {}


class JoshuaReader(Reader):
    def read(self) -> None:
        system, written_keys = self.system, self._read_lines()
        if not (written_keys or system.weights):
            self.fail(Entry(0, ""), "the configuration has no settings and no weights")
        system.default_label = self._take_label("defaultnonterminal", "X")
        if (search := self.take("search", "cky")).text not in ("cky", "stack"):
            self.fail(search, f"search must be cky or stack, got {search.text!r}")
        tables = [self._parse_table(entry) for entry in self.take_all("tm")]
        system.is_phrase_based = search.text == "stack" or any(
            kind.text in ("moses", "phrase") for kind, _ in tables
        )
        counted_owners = self._read_features()
        self._add_tables(tables, counted_owners)
        self._read_unknown_words()
        if (entry := self.take("weightsfile")).line:
            system.weights_path = self.locate_file(entry)
        system.decoder = "phrase" if system.is_phrase_based else "cube"
        system.beam = self.take_integer("poplimit", 100)
        system.distortion_limit = self.take_distortion_limit("reorderinglimit", 8)
        self.set_conventions(
            has_sentence_markers=not system.is_phrase_based,
            max_input_words=self.take_integer("maxlen", 0),
        )
        for key in _SWITCHES:
            for entry in self.take_all(key):
                self.refuse(key, entry, "this setting is not supported")
        self.refuse_other_settings(_HARMLESS_KEYS)
        system.unsupported = [
            item._replace(name=written_keys.get(item.name, item.name))
            for item in system.unsupported
        ]

    def _read_lines(self) -> dict[str, str]:
        """Fill in the settings and the weights, and return each key as it was written."""
        written_keys = {}
        for entry in self.iter_lines(has_trailing_comments=False):
            written_key, separator, value = (
                part.strip(SPACE) for part in entry.text.partition("=")
            )
            if not separator:
                if len(fields := entry.split()) != 2:
                    cause = f"expected key = value, or a weight, found {entry.text[:40]!r}"
                    self.fail(entry, cause)
                self.set_weight(fields[0].text, fields[1])
                continue
            key = re.sub("[-_]", "", written_key).lower()
            if key == "lm":
                key, value = "featurefunction", self._convert_old_lm(Entry(entry.line, value))
            if value:
                written_keys[key] = written_key
                self.settings.setdefault(key, []).append(Entry(entry.line, value))
        return written_keys

    def _convert_old_lm(self, entry: Entry) -> str:
        if len(fields := entry.split()) != 6:
            self.fail(entry, "expected lm = TYPE ORDER LEFT_STATE RIGHT_STATE CEILING FILE")
        lm_type, order, *_, path = (field.text for field in fields)
        return f"LanguageModel -lm_type {lm_type} -lm_order {order} -lm_file {path}"

    def _take_label(self, key: str, default: str) -> str:
        return normalize_text(self.take(key, default).text.strip("[]"))

    def _parse_options(self, arguments: Sequence[Entry]) -> dict[str, Entry]:
        """Return the values in `-key value ...`. A key without a value has an empty one."""
        options, key = {}, None
        for argument in arguments:
            if re.match("-[A-Za-z]", argument.text):
                options[key := argument.text[1:]] = Entry(argument.line, "")
            elif key is None:
                self.fail(argument, f"expected an option such as -name, found {argument.text!r}")
            else:
                options[key], key = argument, None
        return options

    def _parse_table(self, entry: Entry) -> tuple[Entry, dict[str, Entry]]:
        kind, *arguments = entry.split()
        if kind.text not in ("thrax", "hiero", "phrase", "moses"):
            self.fail(entry, f"a grammar's type must be thrax, hiero, phrase or moses: {kind.text}")
        if arguments and arguments[0].text.startswith("-"):
            return kind, self._parse_options(arguments)
        if len(arguments) != 3:
            self.fail(entry, "expected tm = TYPE -owner NAME -maxspan N -path FILE")
        return kind, dict(zip(("owner", "maxspan", "path"), arguments, strict=True))

    def _add_tables(
        self, tables: Sequence[tuple[Entry, dict[str, Entry]]], counted_owners: Sequence[str]
    ) -> None:
        system, goal = self.system, self._take_label("goalsymbol", "GOAL")
        rule_limit, owners = self.take_integer("numtranslationoptions", 20), []

        def add_table(source: Entry | str, kind: str, owner: str, span_limit: int) -> None:
            variant = moses.UNFACTORED if kind == "moses" else cdec.JOSHUA
            system.tables.append(
                Table(
                    source if isinstance(source, str) else self.locate_file(source),
                    derive_dialect(variant, get_score_name=lambda index: f"tm_{owner}_{index}"),
                    TableLimits(max(span_limit, 0), rule_limit, span_limit < 0),
                    added_features={"PhrasePenalty": 1.0} if owner in counted_owners else {},
                )
            )

        for kind, options in tables:
            owners.append(owner := normalize_text(self.require(options, "owner", kind).text))
            span_limit = self.parse_integer(self.require(options, "maxspan", kind), "maxspan", -1)
            path = self.require(options, "path", kind)
            add_table(path, kind.text, owner, 0 if system.is_phrase_based else span_limit)
            if system.grammar_paths[-1].is_dir():
                system.tables.pop()
                self.refuse(f"tm_{owner}", path, "a packed grammar is binary; name its text", None)
        if system.is_phrase_based:
            return
        system.start = (goal,)
        if "glue" not in owners:
            pair = f"[{goal},1] [{system.default_label},2]"
            sides = ("<s>", 0), (pair, -1), (f"[{goal},1] </s>", 0)
            lines = (f"[{goal}] ||| {side} ||| {side} ||| {cost}" for side, cost in sides)
            add_table("\n".join(lines), "thrax", "glue", -1)

    def _read_features(self) -> list[str]:
        """Add the feature functions, and return the owners whose rules `PhrasePenalty` counts."""
        system, counted_owners, lm_count = self.system, [], 0
        for entry in self.take_all("featurefunction"):
            kind, *arguments = entry.split()
            name, options = kind.text.rpartition(".")[2], self._parse_options(arguments)
            if name in _LM_TYPES:
                self._read_language_model(kind, f"lm_{lm_count}", options)
                lm_count += 1
            elif name not in _OPTIONS:
                self.refuse(name, entry, "this feature function is not supported")
            elif self.refuse_options(name, options, _OPTIONS[name]):
                continue
            elif name == "WordPenalty":
                value = self.parse_number(options["value"], "value") if options else CDEC_WORD_VALUE
                system.features.append(WordPenalty(name, value))
            elif name == "PhrasePenalty":
                counted_owners.append(options["owner"].text if options else "pt")
            elif name == "OOVPenalty":
                system.copy_feature = name, UNKNOWN_WORD_VALUE
            elif name == "Distortion":
                system.features += [RenamedFeature(DISTORTION_FEATURE, name), FinalDistortion()]
        return counted_owners

    def _read_language_model(self, kind: Entry, name: str, options: dict[str, Entry]) -> None:
        if not self.refuse_options(name, options, _LM_OPTIONS):
            path = self.locate_file(self.require(options, "lm_file", kind))
            order = self.parse_integer(self.require(options, "lm_order", kind), "lm_order", 1)
            unknown_name = f"{name}_oov" if "oov_feature" in options else None
            is_berkeley = options.get("lm_type", kind).text == "berkeleylm"
            self.system.lms.append(
                LanguageModelEntry(path, name, unknown_name, 1.0, order, is_berkeley)
            )

    def _read_unknown_words(self) -> None:
        self.set_conventions(
            copy_policy="uncovered" if self.take_flag("trueoovsonly") else "all",
            copy_suffix="_OOV" * self.take_flag("markoovs"),
        )
        fields = (entry := self.take("oovlist")).split()
        if len(fields) == 1:
            self.system.unknown_labels_path = self.locate_file(entry)
            return
        if len(fields) % 2:
            self.fail(entry, "oov-list must be a file, or pairs of a label and a probability")
        for label, value in zip(fields[::2], fields[1::2], strict=True):
            probability = self.parse_number(value, f"the probability of {label.text}")
            self.system.copy_probabilities[normalize_text(label.text.strip("[]"))] = probability
