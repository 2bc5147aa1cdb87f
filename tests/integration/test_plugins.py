"""The manual's plugins, on the command line and in the window."""

import subprocess
import sys

import pytest

from engine.core.errors import EspalierError, InputError
from engine.grammar import parse_grammar
from engine.search import DECODERS, Translator
from support.paths import read_code_blocks
from workbench.project import read_project
from workbench.project.plugins import UntrustedPlugin, load_plugins

GRAMMAR = "S -> a [B] ||| the [B]\nB -> b ||| the cat ||| 0.6\nB -> b ||| cat ||| 0.4\n"
PROJECT = 'format = 1\n[model]\ngrammar = "grammar"\n{}[decode]\ninput = "input"\n{}'
FEATURE_CODE, USAGE_CODE = read_code_blocks("docs/features.md", "python")
[DECODER_CODE] = [
    code.partition("print(")[0]
    for code in read_code_blocks("docs/python.md", "python")
    if "register_decoder" in code
]


@pytest.fixture
def plugin(write, trust_file):
    write("grammar", GRAMMAR)
    write("input", "a b\n")
    write("project.toml", PROJECT.format("", ""))
    return write("plugin.py", f"{FEATURE_CODE}\n{DECODER_CODE}")


def test_the_documented_feature_runs():
    script = FEATURE_CODE + USAGE_CODE
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "the cat 0.0\n"


def test_a_plugin_on_the_command_line(plugin, run_command, espalier):
    assert run_command("decode", "input", "--project", ".").out == "the the cat\n"
    arguments = "decode", "input", "--decoder", "beam", "--project", ".", "--nbest", 2
    lines = run_command(*arguments, "--plugin", "plugin.py").out.splitlines()
    assert [line.split(" ||| ")[1] for line in lines] == ["the cat", "the the cat"]
    assert "repeats=1" in lines[1]
    run_command("edit", ".", "--plugin", "plugin.py", "--weight", "repeats=-0.1")
    assert espalier(*arguments).stdout.startswith("0 ||| the the cat")


def test_a_project_runs_no_plugin_that_the_user_has_not_trusted(plugin, write, espalier, tmp_path):
    plugin.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{plugin.read_text()}")
    write("project.toml", PROJECT.format('plugins = ["plugin.py"]\n', 'decoder = "beam"\n'))
    with pytest.raises(UntrustedPlugin, match=r"would run the Python file .*plugin\.py"):
        read_project(tmp_path)
    assert "--plugin" in espalier("decode", "input", "--project", ".", fails=True).stderr
    assert not (tmp_path / "ran").exists()
    assert espalier("decode", "input", "--project", ".", "--plugin", plugin).stdout == "the cat\n"
    assert read_project(tmp_path).model.plugins == (plugin,)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1\nif x\n", r"plugin.py:2: SyntaxError"),
        ("def f():\n    return {}[1]\nf()\n", r"plugin.py:2: KeyError: 1"),
        ("raise SystemExit(3)\n", r"plugin.py:1: SystemExit"),
        ("features = []\n", "must set FEATURES to a list, or call register_decoder"),
        ("FEATURES = [int]\n", "must hold instances"),
    ],
)
def test_a_faulty_plugin_is_reported(write, code, message):
    with pytest.raises(InputError, match=message):
        load_plugins([write("plugin.py", code)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("edge.rules", "edge.rulez", r"plugin.py:\d+: AttributeError: .* 'rulez'"),
        ("return chart.build", "chart.build", r"search of beam must return .*, got None"),
        ("= -1.0", "= '-1'", "default_weight of Repeats must be a finite number, got '-1'"),
        ('["repeats"]', "[1]", "feature_names of Repeats must be a list"),
        ("def score_edge", "def score", "Repeats must define the method score_edge"),
        ("(self, context", "(context", r"plugin.py:\d+: Repeats.score_edge raised TypeError"),
    ],
)
def test_a_fault_in_a_feature_or_a_search_is_reported(plugin, old, new, message):
    plugin.write_text(plugin.read_text().replace(old, new))
    with pytest.raises(EspalierError, match=message):
        Translator(parse_grammar(GRAMMAR), features=load_plugins([plugin])).translate("a b", "beam")


def test_a_plugin_that_fails_registers_no_decoder(write):
    code = DECODER_CODE.replace('"beam"', '"orphan"')
    with pytest.raises(InputError, match="ZeroDivisionError"):
        load_plugins([write("plugin.py", f"{code}\n1 / 0\n")])
    assert "orphan" not in DECODERS


def get_output(user):
    return " ".join(user.result.derivation.derived(1).words)


def test_plugins_in_the_window(plugin, user, write, tmp_path, trust_file):
    user.drop(tmp_path / "project.toml")
    user.show_view("search")
    assert get_output(user) == "the the cat"
    user.pick_file(user.window.context.actions["model.add_plugin"], plugin)
    assert get_output(user) == "the cat"
    assert "repeats" in user.show_panel("weights").sliders
    user.choose_decoder("beam")
    assert user.result.history.recording.decoder == "beam"
    user.trigger("file.save")
    assert read_project(tmp_path).decode.decoder == "beam"

    trust_file.unlink()
    user.open_chinese()
    assert "beam" not in DECODERS
    user.drop(tmp_path / "project.toml")
    user.answer("Trust and Open")
    user.show_view("search")
    assert (user.result.history.recording.decoder, get_output(user)) == ("beam", "the cat")
    user.trigger("model.remove_plugins")
    assert get_output(user) == "the the cat"
