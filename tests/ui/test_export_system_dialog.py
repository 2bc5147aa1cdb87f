from workbench.ui.dialogs.export_system_dialog import ExportSystemDialog


def test_the_dialog_offers_the_toolkits_that_hold_the_model(user, write, tmp_path):
    user.open_example("bush-sharon")
    user.session.edits.set_weight("lm", 0.7)
    user.trigger("export.system")
    dialog = user.get_dialog(ExportSystemDialog)
    buttons = dialog.toolkit_buttons
    assert [name for name in buttons if buttons[name].isEnabled()] == ["cdec", "travatar"]
    assert "input trees" in dialog.form.itemAt(1).widget().text()
    buttons["travatar"].click()
    dialog.directory_field.edit.setText(str(write("notes", "mine").parent))
    user.click(dialog.go)
    assert dialog.isVisible() and "exists" in dialog.message.text()
    dialog.directory_field.edit.setText(str(tmp_path / "system"))
    user.click(dialog.go)
    user.wait()
    assert "lm=0.7" in (tmp_path / "system/travatar.ini").read_text().splitlines()
