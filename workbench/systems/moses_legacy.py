"""Rewrites the sections of a moses.ini from before 2013 as `[feature]` and `[weight]` lines."""

from collections import Counter
from itertools import islice

from workbench.systems.parsing import Entry, Reader

_TABLE_TYPES = {
    "0": "PhraseDictionaryMemory",
    "1": "PhraseDictionaryBinary",
    "2": "PhraseDictionaryOnDisk",
    "6": "PhraseDictionaryMemory",
    "12": "PhraseDictionaryCompact",
}
_LM_TYPES = {"0": "SRILM", "1": "IRSTLM", "8": "KENLM", "9": "KENLM"}
_WEIGHT_KEYS = ("weight-t", "weight-l", "weight-d", "weight-w", "weight-u")


def convert_old_sections(reader: Reader) -> None:
    """Replace the old sections in `reader.settings`, if it has a `[ttable-file]`."""
    if not (tables := reader.take_all("ttable-file")):
        return
    weights = {key: iter(reader.take_all(key)) for key in _WEIGHT_KEYS}
    counts = Counter[str]()

    def add_feature(entry: Entry, kind: str, options: str, key: str, count: int = 1) -> None:
        name, values = f"{kind}{counts[kind]}", list(islice(weights[key], count))
        counts[kind] += 1
        if len(values) < count and key != "weight-u":
            reader.fail(entry, f"[{key}] has too few weights for {name}, which needs {count}")
        reader.settings.setdefault("feature", []).append(Entry(entry.line, f"{kind} {options}"))
        if values:
            text = f"{name}= {' '.join(value.text for value in values)}"
            reader.settings.setdefault("weight", []).append(Entry(values[0].line, text))

    def split_fields(entry: Entry, layout: str) -> list[str]:
        if len(fields := entry.split()) != len(layout.split()):
            reader.fail(entry, f"expected {layout}, found {entry.text[:40]!r}")
        return [field.text for field in fields]

    limits = [item.text for entry in reader.take_all("ttable-limit") for item in entry.split()]
    for index, entry in enumerate(tables):
        entry = Entry(entry.line, "0 " * (len(entry.split()) == 4) + entry.text)
        code, source, target, count, path = split_fields(entry, "TYPE FACTORS FACTORS COUNT FILE")
        options = f"input-factor={source} output-factor={target} num-features={count} path={path}"
        options += f" table-limit={limits[min(index, len(limits) - 1)]}" if limits else ""
        score_count = reader.parse_integer(Entry(entry.line, count), "COUNT")
        kind = _TABLE_TYPES.get(code, f"PhraseDictionaryType{code}_")
        add_feature(entry, kind, options, "weight-t", score_count)
    for entry in reader.take_all("lmodel-file"):
        code, factor, _, path = split_fields(entry, "TYPE FACTORS ORDER FILE")
        kind = _LM_TYPES.get(code, f"LanguageModelType{code}_")
        add_feature(entry, kind, f"factor={factor} path={path}", "weight-l")
    if reader.settings.get("search-algorithm", [Entry(0, "0")])[-1].text in ("0", "1"):
        add_feature(tables[0], "Distortion", "", "weight-d")
    for entry in reader.take_all("distortion-file"):
        factors, model_type, count, path = split_fields(entry, "FACTORS TYPE COUNT FILE")
        source, _, target = factors.partition("-")
        options = f"input-factor={source} output-factor={target or 0} type={model_type}"
        options += f" num-features={count} path={path}"
        score_count = reader.parse_integer(Entry(entry.line, count), "COUNT")
        add_feature(entry, "LexicalReordering", options, "weight-d", score_count)
    add_feature(tables[0], "WordPenalty", "", "weight-w")
    add_feature(tables[0], "UnknownWordPenalty", "", "weight-u")
