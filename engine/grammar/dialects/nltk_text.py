"""Reads nltk's notation of a CFG or a PCFG, as a grammar that has it on both sides."""

import re
from typing import TYPE_CHECKING

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.grammar.dialects.dialect import Detector, Dialect, NativeLine
from engine.grammar.dialects.sample import Sample, matches_majority
from engine.grammar.dialects.textbook_reader import is_textbook_text
from engine.grammar.notation import quote_name
from engine.grammar.rule import Rule, Side, Variable

if TYPE_CHECKING:
    import nltk

NAME = "nltk"

_find_probability = re.compile(r"\[[0-9.]+\]\s*(?:\||$)", re.MULTILINE).search
_find_line_number = re.compile(r"line (\d+)").search
_match_production = re.compile(r"""[^\s'"]+\s*->(?!.*\|\|\|)|.*\\$|\|\s|['"]""", re.ASCII).match
_match_terminal = re.compile(r"""[^#]*('[^']*'|"[^"]*")""", re.ASCII).match


def parse_nltk(text: str, path: FilePath) -> nltk.CFG:
    """Parse the `text` of `path`, in the format of `CFG.fromstring` or of `PCFG.fromstring`."""
    import nltk

    try:
        return (nltk.PCFG if _find_probability(text) else nltk.CFG).fromstring(text)
    except ValueError as error:
        line = _find_line_number(str(error))
        cause = f"the file is not an nltk grammar: {str(error).splitlines()[-1]}"
        raise InputError(path, int(line[1]) if line else None, cause) from None


def format_as_native(cfg: nltk.CFG) -> str:
    """Return the native text of the grammar that has `cfg` on both sides."""
    lines = [f"%start {quote_name(_format_label(cfg.start().symbol()))}"]
    for production in cfg.productions():
        leaves: list[str | Variable] = []
        for symbol in production.rhs():
            rank = sum(isinstance(leaf, Variable) for leaf in leaves)
            leaves += (
                symbol.split()
                if isinstance(symbol, str)
                else [Variable(rank, _format_label(symbol.symbol()))]
            )
        side = Side(_format_label(production.lhs().symbol()), tuple(leaves))
        if not hasattr(production, "prob"):
            lines.append(str(Rule(side, side)))
        elif production.prob() > 0:
            lines.append(f"{Rule(side, side)} ||| {production.prob()!r}")
    return "\n".join(lines) + "\n"


def _format_label(symbol: object) -> str:
    return "_".join(str(symbol).split())


def _is_nltk_grammar(sample: Sample) -> bool:
    """Return whether `sample` starts with monolingual productions, and has a quoted terminal."""
    lines = [line for line in sample.lines if not line.startswith(("#", "%"))]
    if not lines or "->" not in lines[0] or not matches_majority(_match_production, lines):
        return False
    text = sample.block.decode()
    has_terminal = any(map(_match_terminal, text.split("\n")))
    return has_terminal and "|||" not in text and not is_textbook_text(text)


DIALECT = Dialect(
    name=NAME,
    title="nltk grammar",
    convert_to_native=lambda text, path: list(
        map(NativeLine, format_as_native(parse_nltk(text, path)).split("\n"))
    ),
    detectors=(Detector(_is_nltk_grammar, priority=90),),
)
