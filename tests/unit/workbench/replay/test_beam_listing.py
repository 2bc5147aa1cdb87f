import pytest

from workbench.replay.beam_listing import abbreviate_words


@pytest.mark.parametrize(
    ("reference", "width", "expected"),
    [
        ("a b c x e f", 11, "a b c d e f"),
        ("a b c x e f", 8, "…c d e f"),
        ("a b c x e f", 5, "…d e…"),
        ("a b c x e f", 0, "…d…"),
        ("x", 6, "a b c…"),
        ("a b c d e f", 6, "…d e f"),
    ],
)
def test_an_abbreviation_keeps_the_first_difference(reference, width, expected):
    assert abbreviate_words(list("abcdef"), reference.split(), len, width) == expected
