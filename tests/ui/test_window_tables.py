"""A corpus in one file, from the dropped file to the test set's score."""

from workbench.project import read_project


def test_a_dropped_table_is_trained_tuned_and_tested(user, write, tmp_path):
    rows = [(f"u{n % 5} v{n // 5} w x", f"a{n % 5} b{n // 5} c d") for n in range(25)]
    user.drop(write("pairs.csv", "".join(f"{n},{t},{s},t{n}\n" for n, (t, s) in enumerate(rows))))
    dialog = user.get_dialog()
    user.click(dialog.go)
    assert "Choose two different columns" in dialog.message.text()
    dialog.columns.source.setCurrentIndex(2)
    dialog.columns.target.setCurrentIndex(1)
    user.click(dialog.go)
    user.wait()
    assert user.session.corpus.content[0].source == ("a0", "b0", "c", "d")

    user.trigger("model.train")
    dialog = user.get_dialog()
    dialog.directory_field.edit.setText(str(tmp_path / "model"))
    dialog.holdout.setValue(2)
    for name in "first", "second":
        dialog.lm_texts.fields[-1].edit.setText(str(write(name, "u0 v0 w\n")))
    user.click(dialog.go)
    user.wait()
    project = read_project(tmp_path / "model")
    assert (project.corpus.source_column, len(project.model.extra_lms)) == ("3", 2)
    view = user.views["test_set"]
    assert view.isVisible() and "BLEU 100" in view.headline.text()
    assert len(user.session.inputs) == 2
