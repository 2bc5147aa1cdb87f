"""Character-level systems in the window."""

from workbench.project import examples
from workbench.ui.dialogs.train_dialog import TrainDialog

EXAMPLE = examples.EXAMPLES_DIRECTORY / "old-spelling"


def test_a_trained_system_shows_the_rules_that_change_a_typed_word(user, tmp_path):
    user.trigger("model.train")
    dialog = user.get_dialog(TrainDialog)
    user.choose(dialog.unit, "Characters")
    dialog.source.edit.setText(str(EXAMPLE / "train.old"))
    dialog.target.edit.setText(str(EXAMPLE / "train.modern"))
    dialog.directory_field.edit.setText(str(tmp_path / "system"))
    user.click(dialog.go)
    user.wait()
    training = user.session.project.training
    assert (training.settings.method, training.order, training.reordering) == ("phrases", 6, False)
    user.show_view("derivation")
    user.type_input("Vnnd")
    assert "Und" in user.header_text
    caption = user.window.views["derivation"].player.sentence.text()
    assert "vnnd → und" in caption.replace("▁", "")
