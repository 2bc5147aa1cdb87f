"""The table of commands. It imports no command, so that `espalier --help` starts quickly."""

from typing import NamedTuple


class Command(NamedTuple):
    module_name: str
    """The module of `workbench.cli` that defines the command."""
    function_name: str
    summary: str


COMMANDS = {
    "train": Command(
        "building",
        "train_model",
        "Train a grammar, a language model and weights on an aligned or unaligned corpus.",
    ),
    "tune": Command(
        "tuning", "tune_weights", "Tune the weights for BLEU on a development set, by MERT."
    ),
    "align": Command(
        "aligning",
        "align_corpus",
        "Learn word alignments for a corpus, or the best binarization of its trees.",
    ),
    "extract": Command("building", "extract_grammar", "Extract a scored grammar from a corpus."),
    "lm": Command(
        "building", "build_language_model", "Estimate a Kneser-Ney language model, as ARPA."
    ),
    "find": Command(
        "corpora",
        "find_pairs",
        "List the pairs that have some words or labels, or that a rule can be extracted from.",
    ),
    "why": Command(
        "corpora",
        "explain_extraction",
        "Explain why each method does or does not extract a pair of spans.",
    ),
    "coverage": Command(
        "corpora",
        "report_coverage",
        "Compare the phrase pairs that extraction methods yield for a test set.",
    ),
    "aer": Command(
        "corpora",
        "score_alignment",
        "Compare two alignments of one corpus by precision, recall and alignment error rate.",
    ),
    "import-nltk": Command(
        "corpora",
        "import_nltk_corpus",
        "Write an aligned or parsed corpus that is installed for NLTK as plain files.",
    ),
    "convert": Command("grammars", "convert_grammar", "Write a grammar in another dialect."),
    "check": Command(
        "grammars",
        "check_grammar",
        "List a typed grammar's errors, and its unreachable, unproductive and cyclic symbols.",
    ),
    "show": Command(
        "grammars", "show_rules", "Print rules in the usual notations, and as permutation matrices."
    ),
    "decode": Command("decoding", "decode_inputs", "Translate trees or sentences."),
    "tokenize": Command(
        "tokenizing", "tokenize_text", "Convert text to a project's tokens, or tokens to text."
    ),
    "forest": Command("decoding", "export_forest", "Write one input's forest of derivations."),
    "score": Command("decoding", "score_translations", "Score translations with BLEU and chrF."),
    "analyze": Command(
        "analysis",
        "analyze_output",
        "Analyze any system's output by sentence, word and n-gram, and compare it with a baseline.",
    ),
    "biparse": Command(
        "pairs",
        "biparse_pairs",
        "Count the derivations of each pair, and give their weight and the best alignment.",
    ),
    "sample": Command("pairs", "sample_pairs", "Generate pairs of sentences, by weight."),
    "binarize": Command(
        "binarizing",
        "binarize_grammar",
        "Split a grammar's rules into smaller ones, with the same derivations and weights.",
    ),
    "stats": Command(
        "binarizing",
        "report_statistics",
        "Count rules by kind and rank, list the costliest, and give the growth under each scheme.",
    ),
    "bracket": Command(
        "binarizing",
        "bracket_rule",
        "Show how each scheme brackets one rule, and the exponents that follow.",
    ),
    "permutations": Command(
        "binarizing", "count_permutations", "Count all permutations by length and minimal rank."
    ),
    "explain": Command(
        "explaining",
        "explain_translations",
        "Explain why each translation is not the expected one: grammar, model or search error.",
    ),
    "trace": Command("debugging", "trace_search", "List the steps of one input's search."),
    "derive": Command(
        "debugging",
        "show_derivation",
        "Show one input's derivation and its alternatives, or build one manually.",
    ),
    "draw": Command("debugging", "draw_figure", "Draw one input's derivation, tree or search."),
    "edit": Command(
        "editing",
        "edit_model",
        "List or change a project's edited rules and weights. Its other files stay as they are.",
    ),
    "pack": Command(
        "packing",
        "pack_project_command",
        "Copy a project with all its files and runs, so that it opens on another machine.",
    ),
    "export": Command(
        "exporting",
        "export_system",
        "Write a project as a Moses, cdec, Joshua or Travatar system that gives the same scores.",
    ),
    "parse": Command(
        "parsing", "parse_sentences", "Parse sentences with a grammar that is learned from trees."
    ),
    "experiment": Command(
        "experiments",
        "run_experiment_command",
        "Compare systems, decoders, binarizations and beams by time, score and BLEU.",
    ),
    "runs": Command(
        "experiments",
        "report_runs",
        "List, export and compare the experiments that are saved with a project.",
    ),
}
