"""A dialect is one record in the registry, and adding one takes a module and a registration."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import engine
from engine.core.errors import EspalierError
from engine.grammar import format_grammar, parse_grammar, parse_rule, read_grammar, write_grammar
from engine.grammar.dialects import DIALECT_REGISTRY, DIALECTS
from engine.grammar.dialects.recognition import detect_text_dialect

TOY_MODULE = '''\
"""Native rules without counts or links, and with <=> between the fields."""

from engine.grammar.dialects import native
from engine.grammar.dialects.dialect import Detector, Dialect
from engine.grammar.dialects.sample import matches_majority
from engine.grammar.dialects.text import TextDialect

RULES = TextDialect(
    "toy",
    native.read_chunk,
    native.format_symbol,
    lambda batch: batch.concatenate(
        batch.format_sources(), batch.format_targets(), batch.format_features(), between=" <=> "
    ),
    make_rewriter=lambda: lambda block: block.replace(b" <=> ", b" ||| "),
)
DIALECT = Dialect(
    name="toy",
    title="Toy rules",
    variants=(RULES,),
    detectors=(Detector(lambda sample: matches_majority(lambda x: " <=> " in x, sample.lines)),),
    stores_counts=False,
    stores_links=False,
)
'''
NATIVE_TEXT = "%origin imported\nX -> cha [X] ||| [1] tea ||| f=0.5 ||| 1 2 3 ||| 0-0\n"
TOY_TEXT = "X -> cha [X:1] <=> [1] tea <=> f=0.5\n"
TOY_WARNINGS = ["toy files cannot store counts", "toy files cannot store word alignments"]


@pytest.fixture(scope="module")
def extended_root(tmp_path_factory):
    """Return a directory with a copy of the engine to which the toy dialect has been added."""
    root = tmp_path_factory.mktemp("extended")
    shutil.copytree(engine.__path__[0], root / "engine", ignore=shutil.ignore_patterns("*.c"))
    package = root / "engine/grammar/dialects"
    (package / "toy.py").write_text(TOY_MODULE, "utf-8")
    registry = package / "registry.py"
    registration = "from engine.grammar.dialects import toy\n_RECORDS = (\n    toy.DIALECT,"
    registry.write_text(registry.read_text("utf-8").replace("_RECORDS = (", registration), "utf-8")
    return root


@pytest.fixture
def run_extended(extended_root, tmp_path):
    """Return a function that runs Python in `tmp_path` with the extended engine."""
    (tmp_path / "native.txt").write_text(NATIVE_TEXT)
    search_path = os.pathsep.join([str(extended_root), *filter(None, sys.path)])

    def run_python(*arguments):
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": search_path},
            capture_output=True,
            encoding="utf-8",
        )
        assert result.returncode == 0, result.stderr
        return result

    return run_python


def check_python_interface():
    grammar = parse_grammar(NATIVE_TEXT)
    write_grammar(grammar, "toy.txt", "toy")
    assert Path("toy.txt").read_text() == TOY_TEXT
    for dialect in ("toy", None):
        (rule,) = read_grammar("toy.txt", dialect)
        assert (str(rule), rule.features) == ("X -> cha [X:1] ||| [1] tea", {"f": 0.5})


def check_window_interface():
    from engine.core.progress import ignore_progress
    from workbench.project import ModelFiles
    from workbench.project.file_detection import detect_file_kind
    from workbench.tasks.grammar_tasks import export_rules
    from workbench.ui.actions.export_actions import list_rule_formats

    dialect, path = list_rule_formats()["Toy rules (*)"], Path("toy.txt")
    model = ModelFiles(Path("native.txt"))
    assert (
        export_rules(model, None, path, dialect, False, progress=ignore_progress)[1:]
        == TOY_WARNINGS
    )
    assert path.read_text() == TOY_TEXT
    assert detect_file_kind(path) == "grammar"


@pytest.mark.parametrize("check", [check_python_interface, check_window_interface])
def test_added_dialect_is_written_read_and_detected(run_extended, check):
    run_extended("-c", f"import runpy; runpy.run_path({__file__!r})[{check.__name__!r}]()")


def test_added_dialect_is_offered_by_the_command_line(run_extended, tmp_path):
    convert = ("-m", "workbench", "convert")
    export = run_extended(*convert, "native.txt", "--to", "toy", "-o", "toy.txt")
    assert (tmp_path / "toy.txt").read_text() == TOY_TEXT
    assert all(warning in export.stderr for warning in TOY_WARNINGS)
    output = run_extended(*convert, "toy.txt", "--from", "toy", "--to", "espalier").stdout
    assert output.endswith("X -> cha [X:1] ||| [1] tea ||| f=0.5\n")


@pytest.mark.parametrize("dialect", DIALECT_REGISTRY.values(), ids=list(DIALECT_REGISTRY))
def test_record_has_exactly_one_reader(dialect):
    readers = (dialect.variants, dialect.binary_format, dialect.convert_to_native)
    assert sum(map(bool, readers)) == 1
    assert all(variant.name == dialect.name for variant in dialect.variants)


@pytest.mark.parametrize("name", DIALECTS)
def test_record_describes_what_a_file_stores(tmp_path, name):
    dialect, path = DIALECT_REGISTRY[name], tmp_path / "rules"
    grammar = parse_grammar("%start NP\n(NP cha) ||| tea ||| f=0.5 ||| 1 2 3 ||| 0-0")
    write_grammar(grammar, path, name, flatten=dialect.offers_flattening)
    actual = read_grammar(path, name)
    assert bool(actual[0].counts) == dialect.stores_counts
    assert bool(actual[0].links) == dialect.stores_links
    assert (actual.provenance == grammar.provenance) == dialect.stores_provenance
    if dialect.detectors:
        assert detect_text_dialect(path.read_bytes()) is dialect


def test_binary_dialect_is_rejected_for_text():
    with pytest.raises(EspalierError, match="must be a text format, got 'compiled'"):
        parse_grammar(NATIVE_TEXT, "compiled")
    with pytest.raises(EspalierError, match="must be a text format, got 'compiled'"):
        format_grammar(parse_grammar(NATIVE_TEXT), "compiled")


def test_parse_rule_detects_the_dialect_only_on_request():
    line = "[X] ||| cha [X,1] ||| [1] tea ||| f=0.5"
    assert str(parse_rule(line, dialect=None)) == "X -> cha [X:1] ||| [1] tea"
    with pytest.raises(EspalierError):
        parse_rule(line)
