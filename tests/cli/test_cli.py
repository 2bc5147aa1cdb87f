import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu

from engine.grammar import parse_grammar, read_grammar
from support.paths import ROOT, read_code_blocks
from workbench.project import examples

BUSH = (examples.DEFAULT_EXAMPLE / "input.trees").read_text()


@pytest.fixture
def corpus(chinese):
    return [
        "--source",
        chinese / "train.zh.trees",
        "--target",
        chinese / "train.en",
        "--align",
        chinese / "train.links",
    ]


def test_train_decode_and_score(espalier, corpus, chinese, tmp_path):
    espalier("train", *corpus, "-o", "a model")
    decode = ["decode", chinese / "test.zh.trees", "--project", "a model"]
    nbest_outputs = [espalier(*decode, "--nbest", 3, "--jobs", jobs).stdout for jobs in (1, 2)]
    assert nbest_outputs[0] == nbest_outputs[1]
    espalier(*decode, "-o", "out.gz")
    hypotheses = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode().splitlines()
    assert hypotheses == [line.split(" ||| ")[1] for line in nbest_outputs[0].splitlines()[::3]]
    scores = json.loads(espalier("score", "out.gz", chinese / "test.en", "--json").stdout)
    references = [(chinese / "test.en").read_text().splitlines()]
    assert (
        scores["bleu"] == sacrebleu.corpus_bleu(hypotheses, references, tokenize="none").score > 75
    )
    assert scores["chrf"] == sacrebleu.corpus_chrf(hypotheses, references).score

    (tmp_path / "a model/weights").write_text("lm=1")
    assert "--overwrite" in espalier("train", *corpus, "-o", "a model", fails=True).stderr
    assert (tmp_path / "a model/weights").read_text() == "lm=1"


def test_every_output_format_keeps_the_output_line_of_a_failed_parse(espalier):
    trees = f"(())\n{BUSH}(X (Y |||) (Y <b>))\n"
    text, nbest, jsonl = (
        espalier(
            "decode",
            "-",
            "--project",
            examples.DEFAULT_EXAMPLE,
            "--decoder",
            "viterbi",
            "--format",
            output_format,
            stdin=trees,
        )
        for output_format in ("text", "nbest", "jsonl")
    )
    assert text.stdout == "\nBush held talks with Sharon\n||| <b>\n"
    assert "1 sentence left empty (failed parse): 1" in text.stderr
    assert nbest.stdout.splitlines()[1:] == [
        "1 ||| Bush held talks with Sharon ||| logp=-0.972861 unk=0 ||| -0.972861",
        "2 ||| &#124;&#124;&#124; <b> ||| unk=3 ||| -30",
    ]
    records = [json.loads(line) for line in jsonl.stdout.splitlines()]
    assert [(r["sentence"], r["score"]) for r in records] == [(0, None), (1, -0.972861), (2, -30)]


def test_extraction_limits(espalier, corpus):
    def measure_extracted_grammar(*flags):
        grammar = parse_grammar(
            espalier("extract", "ghkm", *corpus, "--binarize-trees", "none", *flags).stdout
        )
        max_rule_count = max(
            end - first
            for first, end in zip(grammar.rule_starts, grammar.rule_starts[1:], strict=False)
        )
        return max(rule.rank for rule in grammar), max_rule_count

    assert measure_extracted_grammar("--keep", 1) == (2, 1)
    assert measure_extracted_grammar("--no-limits", "--compose", 1)[0] == 4
    assert measure_extracted_grammar("--no-limits", "--max-variables", 1, "--keep", "all")[0] == 1


def test_a_filtered_export_translates_as_the_whole_grammar_does(
    espalier, corpus, chinese, tmp_path
):
    trees = chinese / "test.zh.trees"
    espalier("extract", "ghkm", *corpus, "--to", "compiled", "-o", "whole")
    exported = espalier("convert", "whole", "--to", "travatar", "--filter", trees, "-o", "part")
    assert "--binarize-trees right" in exported.stderr
    assert len(read_grammar(tmp_path / "part")) < len(read_grammar(tmp_path / "whole"))
    unfiltered = espalier("decode", trees, "--grammar", "whole")
    assert espalier("decode", trees, "--grammar", "part").stdout == unfiltered.stdout


def test_unused_weights_are_reported(espalier, write):
    weights = write("weights", "logp=1\nlm=0\nlfreq=2\n")
    result = espalier(
        "decode", "-", "--project", examples.DEFAULT_EXAMPLE, "--weights", weights, stdin=BUSH
    )
    assert "no feature: lfreq" in result.stderr
    assert "language model has no effect" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["decode", "bad", "--project", examples.DEFAULT_EXAMPLE],
            "bad:2: the tree has unclosed",
        ),
        (
            ["decode", "absent", "--project", examples.DEFAULT_EXAMPLE],
            "absent: cannot read the file",
        ),
        (["decode", "bad"], "--project or --grammar"),
        (["convert", "bad", "--to", "compiled"], "bad:1: expected |||"),
        (["lm", "out"], "out: the output file is also an input"),
        (["lm", "reserved"], "reserved:2: <s> and </s>"),
        (
            ["score", "reserved", examples.DEFAULT_EXAMPLE / "reference.txt"],
            "reference.txt:1: the file ends after 1",
        ),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(
    espalier, write, tmp_path, arguments, message
):
    write("bad", f"{BUSH}(S (NP a)\n")
    write("reserved", "a\na <s> b\n")
    output = write("out", "precious")
    [line] = espalier(*arguments, "-o", output, fails=True).stderr.splitlines()
    assert message in line
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("precious", 3)


def test_a_missing_compiler_prints_its_install_command():
    command = ["sh", ROOT / "scripts/require.sh", "compiler"]
    result = subprocess.run(
        command, env=os.environ | {"CC": "absent"}, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert re.search("install|pacman", result.stderr.splitlines()[-1])


def test_decoding_imports_no_slow_dependency():
    script = "import sys, workbench.cli.decoding, workbench.cli.building; print(*sys.modules)"
    module_names = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {
        "scipy",
        "thot",
        "pyarrow",
        "distributed",
        "nltk",
        "sacrebleu",
        "tabulate",
        "PySide6",
    } & set(module_names)


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "BLEU = "),
        ("docs/command-line.md", "BLEU = "),
        ("docs/pairs.md", "total_weight"),
        ("docs/binarization.md", "LM items"),
        ("docs/own-data.md", "BLEU = "),
        ("docs/learning.md", "drank tea"),
        ("docs/tuning.md", "tea"),
        ("docs/debugging.md", "i do not drink tea"),
        ("docs/explaining.md", "The search lost it"),
        ("docs/analysis.md", "paired bootstrap"),
        ("docs/experiments.md", "Search errors"),
        ("docs/extraction.md", "1-best missing"),
    ],
)
def test_the_documented_commands_run(tmp_path, page, printed):
    script = "\n".join(
        block for block in read_code_blocks(page, "sh") if block.startswith(("espalier", "echo"))
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["sh", "-ec", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert printed in result.stdout


def test_the_documented_python_runs(tmp_path):
    examples.copy_examples(tmp_path)
    script = "\n".join(read_code_blocks("docs/python.md", "python"))
    result = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path / "everyday-chinese",
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "we drank tea at school . </s>" in result.stdout


def test_the_documented_rules_parse():
    assert [
        len(parse_grammar(text)) for text in read_code_blocks("docs/notation.md", "espalier")
    ] == [
        5,
        3,
        3,
        2,
    ]
    assert len(parse_grammar(*read_code_blocks("docs/notation.md", "textbook"))) == 5
    for dialect in "travatar", "moses", "cdec", "xrs", "jsonl":
        for text in read_code_blocks("docs/formats.md", dialect):
            assert list(parse_grammar(text)) == list(parse_grammar(text, dialect)) != []


def test_a_filter_does_not_replace_its_grammar(espalier, write):
    grammar = write("rules", text := "X -> a ||| b\nX -> c ||| d\n")
    flags = "--filter", write("input", "a"), "--to", "espalier", "-o", grammar
    assert "also an input" in espalier("convert", grammar, *flags, fails=True).stderr
    assert grammar.read_text() == text
