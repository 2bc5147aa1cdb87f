"""Reads cdec.ini, whose lines are `key=value`."""

from pathlib import Path

from engine.core.files import SPACE, normalize_text
from engine.features import ArityPenalty, SourceWordPenalty, WordPenalty
from engine.features.toolkit_scales import CDEC_WORD_VALUE
from engine.grammar.conventions import TableLimits
from engine.grammar.dialects.cdec import CDEC_DIALECT, CDEC_TREES
from engine.grammar.symbols import Symbol
from workbench.systems.parsing import Entry, Reader, derive_dialect
from workbench.systems.records import LanguageModelEntry, Table

_HARMLESS_KEYS = r"""
    input | (unique_)?k_best | quiet | show_\w+ | graphviz | forest_output | extract_rules
    | warn_0_weight | (beam|density)_prune | scale_prune_srclen | mr_mira_compat | vector_format
    | combine_size | pb_max_distortion | ctf_\w+ | remove_intersected_rule_annotations
"""


class CdecReader(Reader):
    def read(self) -> None:
        for entry in self.iter_lines(has_trailing_comments=True):
            [(key, value)] = self.parse_pairs([entry]).items()
            value = Entry(entry.line, value.text.strip(SPACE))
            self.settings.setdefault(key.strip(SPACE), []).append(value)
        self._read_grammars()
        self._read_weights()
        for entry in self.take_all("feature_function"):
            self._read_feature(entry)
        pop_limit = self.take_integer("cubepruning_pop_limit", 200)
        is_exhaustive = self.take("intersection_strategy").text.lower() == "full"
        self.system.beam = 0 if is_exhaustive else pop_limit
        self.refuse_other_settings(_HARMLESS_KEYS)

    def _read_grammars(self) -> None:
        system, formalism = self.system, self.take("formalism")
        if not formalism.text:
            self.fail(formalism, "the configuration lacks a line such as formalism=scfg")
        if formalism.text.lower() not in ("scfg", "t2s"):
            self.refuse("formalism", formalism, f"{formalism.text} is not scfg or t2s", None)
        limits = TableLimits(self.take_integer("scfg_max_span_limit", 10, 1))
        goal = normalize_text(self.take("goal", "S").text)
        system.default_label = label = normalize_text(self.take("scfg_default_nt", "X").text)
        glue: list[Entry | str] = [*self.take_all("scfg_extra_glue_grammar")]
        # cdec tests only whether a switch is present, whatever its value.
        if not self.take_all("scfg_no_hiero_glue_grammar"):
            glue.append(
                f"[{goal}] ||| [{label},1] ||| [1] |||\n"
                f"[{goal}] ||| [{goal},1] [{label},2] ||| [1] [2] ||| Glue=1"
            )
        dialect = CDEC_DIALECT
        copies = bool(self.take_all("add_pass_through_rules"))
        if formalism.text.lower() == "t2s":
            limits, glue, system.tree_binarization = TableLimits(), [], "none"
            dialect = derive_dialect(CDEC_TREES, read_chunk=_read_verbatim_labels)
            system.unsupported_weights = "PassThrough[_:].+" if copies else None
        else:
            system.start = (goal,)
        # Per-sentence grammars join table 0, so it has these limits even without a file.
        paths: list[Path | str] = [*map(self.locate_file, self.take_all("grammar"))]
        system.tables = [Table(source, dialect, limits) for source in paths or [""]]
        for item in glue:
            source = item if isinstance(item, str) else self.locate_file(item)
            system.tables.append(Table(source, CDEC_DIALECT, TableLimits(starts_sentence=True)))
        system.copy_feature = "PassThrough", 1.0
        self.set_conventions(copy_policy="all" if copies else "none")

    def _read_weights(self) -> None:
        """Find the weights, which are usually named on cdec's command line and kept alongside."""
        if (entry := self.take("weights")).line:
            self.system.weights_path = self.locate_file(entry)
        elif (sibling := self.path.with_name("weights")).is_file():
            self.system.weights_path = sibling

    def _read_feature(self, entry: Entry) -> None:
        if not entry.text:
            self.fail(entry, "feature_function needs the name of a feature")
        kind, *arguments = entry.split()
        match kind.text:
            case "KLanguageModel":
                self._read_language_model(kind, arguments)
            case "WordPenalty":
                self.system.features.append(WordPenalty(kind.text, CDEC_WORD_VALUE))
            case "SourceWordPenalty":
                self.system.features.append(SourceWordPenalty(kind.text, CDEC_WORD_VALUE))
            case "ArityPenalty" if not arguments:
                self.system.features.append(ArityPenalty("Arity_"))
            case _:
                self.refuse(kind.text, entry, "this feature function is not supported")

    def _read_language_model(self, kind: Entry, arguments: list[Entry]) -> None:
        options, remaining = {}, iter(arguments)
        for argument in remaining:
            if argument.text in ("-n", "-m"):
                options[argument.text] = next(remaining, Entry(kind.line, ""))
            else:
                options[argument.text if argument.text.startswith("-") else "FILE"] = argument
        name = self.require(options, "-n", kind).text if "-n" in options else "LanguageModel"
        if not self.refuse_options(name, options, ("-n", "FILE")):
            path = self.locate_file(self.require(options, "FILE", kind))
            self.system.lms.append(LanguageModelEntry(path, name, f"{name}_OOV"))


def _read_verbatim_labels(chunk: str, on_source: bool) -> list[Symbol]:
    """Keep -COMMA-, which the dialect would decode, since the input trees have it too."""
    return [
        symbol._replace(name=symbol.name and symbol.name.replace("-\0COMMA-", "-COMMA-"))
        for symbol in CDEC_TREES.read_chunk(chunk.replace("-COMMA-", "-\0COMMA-"), on_source)
    ]
