"""Ordinary text in the window."""

from engine.core.files import write_lines
from engine.extract import PhraseSettings
from workbench.project import CorpusFiles
from workbench.training import train


def test_typed_text_is_translated_in_both_directions(user, tmp_path):
    pairs = [
        ("The cat sleeps.", "Le chat dort."),
        ("The dog sleeps.", "Le chien dort."),
        ("The cat sees the dog.", "Le chat voit le chien."),
        ("The dog eats.", "Le chien mange."),
    ]
    for name, lines in zip(("en", "fr"), zip(*pairs * 3, strict=True), strict=True):
        write_lines(tmp_path / name, lines)
    files = CorpusFiles(tmp_path / "en", tmp_path / "fr")
    train(files, tmp_path / "model", PhraseSettings(), jobs=1)
    user.drop(tmp_path / "model")
    user.type_input("The cat eats.")
    assert user.result.best.text == "Le chat mange."
    user.session.grammar_document.invert_direction()
    user.wait()
    user.type_input("Le chien dort.")
    assert user.result.best.text == "The dog sleeps."
