import pytest

from workbench.project import examples

PROJECT = examples.EXAMPLES_DIRECTORY / "hiero-de"


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "input").write_text("澳洲 是 与 北韩 有 邦交 的 少数 国家 之一\n", "utf-8")
    return path


@pytest.mark.parametrize("command", [["decode", "--nbest", 50, "--jobs", 1], ["trace", "--whole"]])
def test_a_narrow_threshold_shortens_the_search(run_command, source, command):
    narrow, wide = (
        run_command(*command, source, "--project", PROJECT, "--threshold", threshold).out
        for threshold in (0.1, "inf")
    )
    assert 0 < narrow.count("\n") < wide.count("\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((-1,), "at least 0.001"), ((1, "--decoder", "growing"), "growing has no pruning threshold")],
)
def test_an_unusable_threshold_is_reported(espalier, source, arguments, message):
    result = espalier("decode", source, "--project", PROJECT, "--threshold", *arguments, fails=True)
    assert message in result.stderr
