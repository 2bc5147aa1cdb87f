"""The keys of stored files and JSON reports are formats, which a rename must not change."""

import json
import shutil
import struct
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

from engine.core.errors import InputError
from engine.grammar import parse_grammar, read_grammar, write_grammar
from support.paths import ROOT, STORED
from workbench.experiments import storage
from workbench.project import read_project, write_project
from workbench.project.plugins import trust_plugins

PROJECT_WITH_EVERY_KEY = """\
format = 1

[about]
title = "title"
notes = "notes"

[corpus]
source = "source"
target = "target"
links = "links"
reverse_links = true
sentences = "sentences"
source_format = "trees"
target_format = "text"
source_column = "2"
target_column = "en"

[model]
system = "system"
without = ["feature"]
grammar = "grammar"
extra_grammars = ["extra_grammar"]
lm = "lm"
extra_lms = ["extra_lm"]
reordering = "reordering"
weights = "weights"
dialect = "travatar"
binarize_trees = "head"
invert = true
start = "S"
inverse_lm = "inverse_lm"
transform = "synchronous"
parser = "parser"
inverse_weights = "inverse_weights"
inverse_extra_lms = ["inverse_extra_lm"]
inverse_reordering = "inverse_reordering"
plugins = ["plugin"]
unknown_labels = "unknown_labels"

[model.edits]
added = ["S -> a ||| b"]
disabled = ["S -> a ||| c"]
weights = { lm = 0.4 }

[model.source_text]
language = "de"
tokenizer = "moses"
casing = "truecase"
truecase_model = "truecase_model"

[model.target_text]
tokenizer = "characters"
word_list = "word_list"

[decode]
input = "input"
references = "references"
decoder = "cube"
beam = 1
threshold = 2.5
forest_threshold = 4.5
glue = true
copy = false
span_limit = 2
binarize = "target"
distortion_limit = 3
input_format = "trees"
lattice_values = "probabilities"
reference_format = "text"

[training]
order = 4
reordering = true
dev_source = "dev_source"
dev_target = ["dev_target"]
lm_texts = ["lm_text"]
lms = ["existing_lm"]
holdout = 5
max_sentence_length = 50
max_length_ratio = 2.5

[training.extraction]
method = "spmt"
binarize_trees = "left"
compose = "none"
max_nodes = 3
attach = "all"
max_length = 4
max_variables = 1
max_words = 9
keep = 5
min_count = 0.5
smoothing = "kneser-ney"

[debugger]
sentence = 4
typed = "a"
wanted = "b"
whole_search = true
window = 5
event = 6
breakpoints = ["node NP 1-2"]
trees = ["(S a)"]
"""

# For each command, the keys of the objects at each dotted path of its JSON output.
REPORT_KEYS = {
    "aer links links --json": {"": "precision recall aer links sure sure_found allowed"},
    "score target target --json": {
        "": "bleu chrf bleu_details bleu_signature chrf_signature accuracy wer cer"
    },
    "stats grammar.txt --json": {
        "": "rules max_rank non_binarizable by_rank by_minimal_rank by_kind growth costliest",
        "by_rank": "rank rules non_binarizable",
        "growth.source": "rules parts fragments",
        "costliest": "number rank minimal_rank exponent pattern children rule",
    },
    "bracket 2413 --json": {
        "": "permutation minimal_rank pattern schemes bitext hooks",
        "schemes.source": "bracketing rank s t strings trees strings_counted trees_counted bitext",
        "bitext": "naive one_side factorized optimal is_exact",
    },
    "decode input.trees --project . --format jsonl": {
        "": "sentence translation score features links derivation",
        "derivation": "rule children",
    },
    "explain a --grammar ambiguous --weights weights --want y --format jsonl": {
        "": "sentence verdict wanted found forced change",
        "found": "translation score features rules lm",
        "change": "feature weight limit beyond translation",
    },
    "explain input.trees --project . --want reference.txt --format jsonl": {
        "found.lm": "word score order",
    },
    "explain a --grammar ambiguous --weights weights --want a --format jsonl": {
        "": "sentence verdict wanted found closest bridges oracle",
        "oracle": "bleu found_bleu verdict",
        "bridges": "label words rule support",
    },
    "forest input.trees --project .": {
        "": "words roots nodes edges rules",
        "nodes": "label spans best",
        "edges": "head tails rules",
        "rules": "rule features score",
    },
    "sample grammar.txt -n 1 --format jsonl": {
        "": "source target weight score alignment source_tree target_tree",
    },
    "biparse a y --grammar ambiguous --weights weights --format jsonl": {
        "": "pair derived derivations best_weight best_score total_weight total_score alignment "
        "problem",
    },
    "coverage source --source source --target target --align links --systems phrases "
    "--format jsonl": {
        "": "name rules relevant shared baseline_only missing bleu used failed_parse "
        "rule_too_large not_a_constituent unaligned_source_word unaligned_target_word",
    },
    "runs . 1 --format jsonl": {
        "": "run system decoder scheme beam distortion_limit nodes edges items hyperedges "
        "hook_steps plain_hyperedges ms exponent score search_errors bleu failed "
        "first_pass_hyperedges",
    },
    "runs . --format jsonl": {"": "experiment started sentences runs decoders"},
    "runs . --report sentences --format jsonl": {
        "": "run sentence words ms hyperedges score translation",
    },
    "runs . --report depths --format jsonl": {"": "words trees mean_depth variance"},
    "runs . --compare 1.1,2.1 --format jsonl": {
        "": "sentence first_score second_score first second",
    },
}


def test_a_project_file_has_a_key_for_every_field(tmp_path, trust_file):
    trust_plugins([tmp_path / "plugin"])
    (tmp_path / "original.toml").write_text(PROJECT_WITH_EVERY_KEY, encoding="utf-8")
    project = read_project(tmp_path / "original.toml")
    for record in vars(project).values():
        for field in fields(record):
            assert getattr(record, field.name) != field.default, field.name

    write_project(project, tmp_path / "copy.toml")
    actual = tomllib.loads((tmp_path / "copy.toml").read_text(encoding="utf-8"))
    expected = tomllib.loads(PROJECT_WITH_EVERY_KEY)
    assert json.dumps(actual) == json.dumps(expected)  # The order of the keys counts too.


def test_a_stored_experiment_is_rewritten_unchanged(tmp_path):
    original = Path(shutil.copy(STORED / "runs-1.json", tmp_path))
    storage.write_experiment(storage.read_experiment(original), tmp_path / "copy.json")
    assert (tmp_path / "copy.json").read_bytes() == original.read_bytes()


def test_the_header_keys_and_array_names_of_a_compiled_grammar(tmp_path):
    write_grammar(parse_grammar("S -> a ||| b"), tmp_path / "grammar", "compiled")
    data = (tmp_path / "grammar").read_bytes()
    prelude = struct.Struct("<12sIII")
    magic, version, header_size, _ = prelude.unpack_from(data)
    header = json.loads(data[prelude.size : prelude.size + header_size])

    assert (magic, version) == (b"\x89ESPALIER\r\n\x1a", 1)
    assert " ".join(header) == "provenance shape features index_checksum arrays"
    assert " ".join(header["provenance"]) == "origin tree_binarization start sign_unknown splits"
    assert " ".join(header["shape"]) == (
        "source_trees target_trees variables target_labels source_gaps target_gaps "
        "virtual_symbols virtual_trees"
    )
    columns = "sources", "targets", "feature_ids", "feature_values", "counts", "links", "examples"
    assert [name for name, _, _ in header["arrays"]] == [
        *("names", "rule_starts", "checksums", "trie.starts", "trie.tokens", "trie.targets"),
        *(f"{column}.{part}" for column in columns for part in ("starts", "values")),
    ]


@pytest.mark.parametrize(
    ("read_file", "content", "expected"),
    [
        (read_project, b"format = 2", "format 2, and this Espalier reads up to 1"),
        (storage.read_experiment, b'{"format": 2}', "format 2, and this Espalier reads up to 1"),
        (
            read_grammar,
            b"%espalier 2",
            "version 2 of the notation, and this Espalier reads up to 1",
        ),
        (
            read_grammar,
            struct.pack("<12sIII", b"\x89ESPALIER\r\n\x1a", 2, 0, 0),
            "version 2 of the compiled format, and this Espalier reads 1",
        ),
    ],
    ids=["project", "experiment", "notation", "compiled"],
)
def test_a_newer_format_version_is_rejected(tmp_path, read_file, content, expected):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError) as error:
        read_file(tmp_path / "file")
    assert error.value.cause == f"the file has {expected}; upgrade Espalier"


@pytest.fixture
def report_inputs(tmp_path):
    shutil.copytree(ROOT / "resources/examples/fronting", tmp_path, dirs_exist_ok=True)
    (tmp_path / "project.runs").mkdir()
    runs = (STORED / "runs-1.json").read_text(encoding="utf-8")
    contents = {
        "source": "a b\nb c\n",
        "target": "x y\ny z\n",
        "links": "0-0 1-1\n0-0 1-1\n",
        "ambiguous": "S -> a ||| x ||| f=-1\nS -> a ||| y ||| f=-2 g=1\n",
        "weights": "f=1\ng=0.5\n",
        "a": "a\n",
        "y": "y\n",
        "project.runs/1.json": runs,
        "project.runs/2.json": runs.replace("Brief", "Zettel"),
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text, encoding="utf-8")


@pytest.mark.usefixtures("report_inputs")
@pytest.mark.parametrize("command", REPORT_KEYS)
def test_the_keys_of_a_json_report(run_command, command):
    output = run_command(*command.split(), "--jobs", "1").out
    first_record, _ = json.JSONDecoder().raw_decode(output)
    for path, expected in REPORT_KEYS[command].items():
        value = first_record
        for key in filter(None, path.split(".")):
            value = value[key][0] if isinstance(value[key], list) else value[key]
        assert " ".join(value) == expected, path
