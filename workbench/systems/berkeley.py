"""Language models as Joshua's BerkeleyLM backend scores them.

If an ARPA file lacks <unk>, BerkeleyLM gives an unknown word -100 and adds no backoff weights.
KenLM does the same once every context has been extended by <unk>.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from engine.core.files import read_lines, split_tokens, write_lines
from engine.lm.arpa_repair import match_section
from engine.lm.model import END, UNKNOWN, LanguageModel, read_language_model


def read_berkeley_model(path: Path, read_lm: Callable[[Path], LanguageModel]) -> LanguageModel:
    model = read_lm(path)
    if model.suffix_filters is None or model.score(UNKNOWN, bos=False, eos=False) != -100:
        return model
    sections: list[list[str]] = []
    for line in read_lines(path):
        if match_section(line.encode()):
            sections.append([])
        elif sections and len(split_tokens(line)) > len(sections):
            sections[-1].append(line)
    if any(split_tokens(line)[1] == UNKNOWN for line in sections[0]):
        return model
    for order in reversed(range(1, len(sections))):
        contexts = (split_tokens(line)[1 : order + 1] for line in sections[order - 1])
        sections[order] += [
            f"-100\t{' '.join(words)} {UNKNOWN}" for words in contexts if words[-1] != END
        ]
    sections[0].append(f"-100\t{UNKNOWN}")
    lines = ["\\data\\", *(f"ngram {n}={len(rows)}" for n, rows in enumerate(sections, 1))]
    for order, rows in enumerate(sections, 1):
        lines += ["", f"\\{order}-grams:", *rows]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        write_lines(extended_path := Path(directory, path.stem + ".arpa"), [*lines, "", "\\end\\"])
        return read_language_model(extended_path)
