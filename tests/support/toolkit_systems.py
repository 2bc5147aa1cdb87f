"""Small systems of each toolkit, whose scores can be computed by hand."""

UNIGRAMS = {"<unk>": -3.0, "</s>": -1.0, "x": -1.0, "y": -2.0, "&apos;s": -0.5}
LM = "\n".join(
    [
        *("\\data\\", f"ngram 1={len(UNIGRAMS) + 1}", "ngram 2=1", "", "\\1-grams:", "-99\t<s>\t0"),
        *(f"{score}\t{word}\t0" for word, score in UNIGRAMS.items()),
        *("", "\\2-grams:", "-1\t<s> </s>", "", "\\end\\", ""),
    ]
)
"""No sentence with words has the bigram, so a sentence scores the sum of its unigrams."""

MOSES_PHRASES = {
    "moses.ini": """\
[mapping]
0 T 0
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features=2 path=/old/work/table.gz
Distortion
KENLM name=LM0 path=/old/work/lm/model.arpa order=2
[weight]
UnknownWordPenalty0= 1
WordPenalty0= -0.5
PhrasePenalty0= 0.25
TranslationModel0= 1 2
Distortion0= 0.1
LM0= 0.5
""",
    "table": "a ||| x ||| 0.5 0.25\n&apos;b ||| &apos;s ||| 1 1\n",
    "lm/model.arpa": LM,
}
MOSES_CHART = {
    "moses.ini": """\
[mapping]
0 T 0
1 T 1
[search-algorithm]
3
[max-chart-span]
2
1000
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=Rules num-features=1 path=rules
PhraseDictionaryMemory name=GlueRules num-features=1 path=glue
KENLM name=LM0 path=lm.arpa
[weight]
WordPenalty0= 0.5
Rules= 1
GlueRules= -2
LM0= 1
""",
    "rules": "a [X] ||| x [X] ||| 0.5 |||\n[X][X] b [X] ||| y [X][X] [X] ||| 0.25 ||| 0-1\n",
    "glue": "<s> [X] ||| <s> [Top] ||| 1 |||\n"
    "[X][Top] </s> [X] ||| [X][Top] </s> [Top] ||| 1 ||| 0-0\n"
    "[X][Top] [X][X] [X] ||| [X][Top] [X][X] [Top] ||| 2 ||| 0-0 1-1\n",
    "lm.arpa": LM,
}
CDEC = {
    "cdec.ini": "formalism=scfg\ngrammar=rules\nadd_pass_through_rules=true\n"
    "feature_function=KLanguageModel lm.arpa\nfeature_function=WordPenalty\n",
    "rules": "[X] ||| a ||| x ||| F=1 2\n",
    "weights": "F 1\nPhraseModel_1 0.25\nLanguageModel 1\nLanguageModel_OOV -2\nWordPenalty 1\n"
    "Glue -0.5\nPassThrough -4\nSourceWordPenalty 9\nG 3\n",
    "lm.arpa": LM,
}
JOSHUA = {
    "joshua.config": "lm = kenlm 2 false false 100 lm.arpa\ntm = thrax main 12 rules\n"
    "Mark_OOVs = true\nfeature-function = OOVPenalty\nfeature_function = WordPenalty\n"
    "lm_0 1\ntm_main_0 0.5\ntm_glue_0 2\nOOVPenalty 1\nWordPenalty 1\n",
    "rules": "[X] ||| a ||| x ||| 3\n",
    "lm.arpa": LM,
}
TRAVATAR = {
    "travatar.ini": "[tm_file]\nrules\n\n[lm_file]\nlm.arpa lm.arpa|lm_feat=second\n\n"
    "[weight_vals]\nf=1 lm=1\nsecond=0.5 lmunk=-3\nunk=-2\n",
    "rules": 'N ( "a" ) ||| "x" @ B ||| f=1\nS ( x0:N x1:S\' ) ||| x1:A x0:A @ A ||| f=2\n',
    "lm.arpa": LM,
}


def write_system(directory, files):
    """Write `files` under `directory`, and return the path of the first, the configuration."""
    for name, text in files.items():
        (path := directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return directory / next(iter(files))


def read_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}
