"""Small models that use every part of a system that is exported, and words that need escapes."""

import random
from dataclasses import replace

from engine.features import (
    ArityPenalty,
    LanguageModelFeature,
    LexicalReordering,
    RulePenalty,
    SourceWordPenalty,
    WordPenalty,
    read_reordering_table,
)
from engine.grammar import parse_grammar
from engine.grammar.provenance import Provenance
from engine.lm import estimate, read_language_model, write_arpa
from engine.search import Parsing, Translator

SENTENCES = ["a 's", "a b c", "c [ a b", "b new a 's c a", "& a"]
TREES = [
    "(S (NP (N a) (, ,) (N b)) (V c))",
    "(S (V c) (NP (N new) (N 's)))",
    "(S (NP (N a) (N b) (N a)) (V [x]))",
]
WEIGHTS = {"f": 0.7, "large": 0.004, "w": 0.3, "p": -0.2, "lm": 0.4, "lmunk": -0.6, "unk": -6}

_PHRASES = """
X -> a ||| u ||| f=-0.5 w=1 p=1
X -> a ||| "'s" v ||| f=-0.9 w=2 p=1 large=-400
X -> b ||| & ||| f=-1.3 w=1 p=1
X -> b ||| rare ||| f=-0.1
X -> c ||| "[" u ||| f=-14 w=2 p=1
X -> "'s" ||| "|" ||| f=-0.2 w=1 p=1
X -> a b ||| v "<" ||| f=-0.3 w=2 p=1 large=250
"""
_HIERARCHICAL_RULES = """
X -> [X:1] b [X:2] ||| [2] v [1] ||| f=0.6 w=1 p=1
X -> c [X:1] ||| [1] u ||| f=-0.4 w=1 p=1
"""
_STRING_TO_TREE_RULES = """
X -> a ||| (N u) ||| f=-0.5
X -> a ||| (V v) ||| f=-0.7
X -> b ||| (V "'s") ||| f=-0.2
X -> [X:1] [X:2] ||| (S [V:2] (NP & [N:1])) ||| f=1.5
X -> c [X:1] ||| (N v [S:1]) ||| f=0.4
"""
_TREE_RULES = """
(S [NP] [V]) ||| [V] [NP] ||| f=-0.3 w=0 p=1
(S [NP] (V c)) ||| [NP] "(" u ||| f=-0.6 w=2 p=1
(NP [N:1] (NP' (, ,) [N:2])) ||| [2] & [1] ||| f=-0.2 w=1 p=1
(NP [N] [NP']) ||| [1] [2] ||| f=-0.1 w=0 p=1
(N a) ||| u ||| f=-0.5 w=1 p=1
(N a) ||| "'s" ||| f=-0.4 w=1 p=1 large=100
(N b) ||| rare ||| f=-0.1 w=1 p=1
(V c) ||| ||| f=-0.7 w=0 p=1
(V c) ||| v ||| f=-0.8 w=1 p=1
"""
_REORDERING_TABLE = """\
a ||| u ||| 0.6 0.3 0.1 0.2 0.5 0.3
b ||| &amp; ||| 0.1 0.7 0.2 0.4 0.4 0.2
&apos;s ||| &#124; ||| 0.2 0.6 0.2 0.1 0.1 0.8
"""


def create_translators(directory):
    """Return translators by name. The files that they need are written to `directory`."""
    lm, second_lm = (_create_language_model(directory, seed) for seed in range(2))
    (reordering_path := directory / "reordering").write_text(_REORDERING_TABLE)
    reordering = LexicalReordering(read_reordering_table(reordering_path))
    further_lm = LanguageModelFeature(second_lm, "second", "second_unknown", 2.0)
    penalties = (
        WordPenalty("target", -1),
        SourceWordPenalty("source", 0.5),
        RulePenalty("rule", 1),
        ArityPenalty(),
    )
    further_weights = WEIGHTS | {"second": 0.1, "second_unknown": -0.3}
    phrase_weights = further_weights | {f"reordering_{index}": 0.1 * index for index in range(6)}
    chart_weights = further_weights | {"glue": -0.4, "target": 0.2, "source": 0.3, "rule": 0.15}
    chart_weights |= {"Arity_0": -0.1, "Arity_2": 0.25}
    phrases, hierarchical = _parse_rules(_PHRASES), _parse_rules(_PHRASES + _HIERARCHICAL_RULES)
    trees = _parse_rules(_TREE_RULES).for_trees("right")
    return {
        "phrases": Translator(
            phrases, lm, phrase_weights, Parsing(distortion_limit=3), None, (further_lm, reordering)
        ),
        "monotone": Translator(phrases, lm, WEIGHTS | {"unk": -40}, Parsing(distortion_limit=0)),
        "hiero": Translator(
            hierarchical, lm, chart_weights, Parsing(span_limit=4), None, (further_lm, *penalties)
        ),
        "string-to-tree": Translator(
            _parse_rules(_STRING_TO_TREE_RULES), lm, {"f": 1, "lm": 0.4, "unk": -3, "glue": -0.4}
        ),
        "trees": Translator(trees, lm, further_weights | {"unk": -40}, features=(further_lm,)),
    }


def _parse_rules(text):
    return replace(parse_grammar(text), provenance=Provenance("imported"))


def _create_language_model(directory, seed):
    rng, words = random.Random(seed), ["u", "u", "v", "c", "'s", "&", "[", "|", "<", "("]
    sentences = [rng.choices(words, k=rng.randint(1, 8)) for _ in range(40)]
    write_arpa(estimate(sentences, 3 - seed), path := directory / f"lm{seed}.arpa")
    return read_language_model(path)
