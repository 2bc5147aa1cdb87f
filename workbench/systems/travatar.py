"""Reads travatar.ini, in which a line `[key]` precedes the key's values."""

import re
from functools import partial

from engine.core.files import normalize_text
from engine.corpus.pairs import MAX_WORDS
from engine.grammar.conventions import TableLimits
from engine.grammar.dialects import travatar
from engine.grammar.symbols import Kind, Symbol
from engine.grammar.weights import FALLBACK_FEATURE, PARSE_FEATURE
from workbench.systems.parsing import Entry, Reader, derive_dialect
from workbench.systems.records import LanguageModelEntry, Table

_remove_target_heads = partial(re.compile(rb" @ +\S+(?= +\|\|\|| *$)", re.MULTILINE).sub, b"")
_HARMLESS_KEYS = r"""
    buffer | debug | threads | search | chart_limit | lm_multi_type | config_file
    | nbest(_\w+)? | forest_(out|nbest_trim) | trace_out | tune_\w+ | all_unk | delete_unknown
    | binarize | consider_trg | hiero_span_limit | (root|unk)_symbol
"""


class TravatarReader(Reader):
    def read(self) -> None:
        self.read_sections(has_trailing_comments=False)
        system, storage = self.system, self.take("tm_storage", "marisa")
        if not (paths := self._take_tokens("tm_file")):
            self.fail(Entry(0, ""), "the configuration lacks [tm_file]")
        if storage.text in ("marisa", "hash"):
            self._read_tree_table(paths[0])
        elif storage.text in ("fsm", "cfg"):
            self._read_string_tables(paths, has_span_limits=storage.text == "fsm")
        else:
            self.fail(storage, f"tm_storage must be marisa, hash, fsm or cfg, got {storage.text!r}")
        for entry in self._take_tokens("lm_file"):
            self._read_language_model(entry)
        for entry in self._take_tokens("weight_vals"):
            name, _, value = entry.text.rpartition("=")
            if not name:
                self.fail(entry, f"expected name=value, found {entry.text[:40]!r}")
            self.set_weight(name, Entry(entry.line, value))
        if self.take("in_format").text == "egret":
            system.weights.setdefault(PARSE_FEATURE, 0.0)
        system.copy_feature = FALLBACK_FEATURE, 1.0
        pop_limit, *_ = self._take_tokens("pop_limit") or [Entry(0, "2000")]
        system.beam = self.parse_integer(pop_limit, "pop_limit")
        if self.parse_integer(entry := self.take("trg_factors", "1"), "trg_factors") != 1:
            self.refuse("trg_factors", entry, "several target factors are not supported", None)
        if (entry := self.take("tune_update", "none")).text != "none":
            fallback = "the weights stay fixed"
            self.refuse("tune_update", entry, "online tuning is not supported", fallback)
        self.refuse_other_settings(_HARMLESS_KEYS)

    def _take_tokens(self, key: str) -> list[Entry]:
        return [token for entry in self.take_all(key) for token in entry.split()]

    def _read_tree_table(self, path: Entry) -> None:
        dialect = derive_dialect(
            travatar.LABELLED,
            read_chunk=_read_without_target_labels,
            make_rewriter=lambda: _remove_target_heads,
        )
        self.system.tables = [Table(self.locate_file(path), dialect, TableLimits())]
        self.set_conventions(copy_policy="all" if self.take_flag("all_unk") else "uncovered")
        if (entries := self.settings.get("consider_trg")) and self.take_flag("consider_trg"):
            description = "penalizing mismatched target labels is not supported"
            self.refuse("consider_trg", entries[0], description, "target labels are ignored")
        binarization = self.take("binarize", "right")
        if binarization.text not in ("none", "left", "right", "leftrp", "rightrp", "cky"):
            self.fail(binarization, f"binarize must be none, left or right: {binarization.text!r}")
        direction = binarization.text.removesuffix("rp").replace("cky", "right")
        if direction != binarization.text:
            description = f"the binarization {binarization.text} is not supported"
            self.refuse("binarize", binarization, description, f"{direction} is used")
        self.system.tree_binarization = direction

    def _read_string_tables(self, paths: list[Entry], has_span_limits: bool) -> None:
        system, entries = self.system, self._take_tokens("hiero_span_limit") or [Entry(0, "20")]
        limits = [self.parse_integer(entry, "hiero_span_limit", 1) for entry in entries]
        if has_span_limits and len(limits) != len(paths):
            cause = f"hiero_span_limit has {len(limits)} values, but tm_file has {len(paths)}"
            self.fail(entries[0], cause)
        for index, path in enumerate(paths):
            is_limited = has_span_limits and limits[index] < MAX_WORDS
            table_limits = TableLimits(variable_span_limit=limits[index] if is_limited else 0)
            system.tables.append(Table(self.locate_file(path), travatar.DIALECT, table_limits))
        system.start = (normalize_text(self.take("root_symbol", "S").text),)
        system.default_label = normalize_text(self.take("unk_symbol", "X").text)
        entries, deletes = self.settings.get("delete_unknown", []), self.take_flag("delete_unknown")
        self.set_conventions(copy_policy="uncovered", drops_copies=deletes)
        if deletes and "lm_file" in self.settings:
            description = "Travatar's language model scores a deleted word as an unknown one"
            self.refuse("delete_unknown", entries[0], description, "a deleted word is not scored")

    def _read_language_model(self, entry: Entry) -> None:
        path, _, text = entry.text.partition("|")
        options = self.parse_pairs(Entry(entry.line, part) for part in text.split(",") if text)
        names = {"lm_feat": "lm", "lm_unk_feat": "lmunk", "factor": "0"}
        names |= {key: self.require(options, key, entry).text for key in options}
        lms = self.system.lms
        takes_first_name = names["lm_unk_feat"] == "lmunk" and any(
            lm.unknown_name != "lmunk" for lm in lms[:1]
        )
        if lms and (takes_first_name or names["lm_feat"] in ("lm", *(lm.name for lm in lms))):
            description = "a further language model needs its own lm_feat and lm_unk_feat"
            self.refuse(f"lm_file{len(lms) + 1}", entry, description)
        elif not self.refuse_options(
            names["lm_feat"], options, ("lm_feat", "lm_unk_feat", "factor")
        ):
            file = self.locate_file(Entry(entry.line, path))
            self.system.lms.append(LanguageModelEntry(file, names["lm_feat"], names["lm_unk_feat"]))


def _read_without_target_labels(chunk: str, on_source: bool) -> list[Symbol]:
    return [
        symbol._replace(name=None) if symbol.kind is Kind.VARIABLE and not on_source else symbol
        for symbol in travatar.LABELLED.read_chunk(chunk, on_source)
    ]
