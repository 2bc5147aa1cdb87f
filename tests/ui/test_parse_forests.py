"""Parse forests in the window."""

from support.forest_problems import ATTACHMENT_FOREST, ATTACHMENT_GRAMMAR, ATTACHMENT_TREEBANK

NOUN_ATTACHMENT = "(S (V eat) (NP (N rice) (PP (P with) (N sticks))))"
VERB_ATTACHMENT = "(S (V eat) (NP (N rice)) (PP (P with) (N sticks)))"


def test_a_dropped_forest_is_stepped_on_the_tree_of_each_hypothesis(user, write):
    user.drop(write("grammar", ATTACHMENT_GRAMMAR), write("forests", ATTACHMENT_FOREST))
    user.choose_decoder("incremental")
    assert user.header_text == "chi kuaizi de fan"
    [drawing] = user.search.tree.tree_drawings
    assert (str(drawing.tree), user.scene.edge_counts) == (VERB_ATTACHMENT, {0: 2})
    user.trigger("step.forward")
    [drawing] = user.search.tree.tree_drawings
    assert str(drawing.tree) == NOUN_ATTACHMENT
    assert "log probability -1.31" in user.scene.sentence
    assert str(user.result.tree) == VERB_ATTACHMENT


def test_the_settings_switch_the_parser_to_a_forest(user, write):
    write("grammar", ATTACHMENT_GRAMMAR)
    write("treebank", ATTACHMENT_TREEBANK)
    project = 'format = 1\n[model]\ngrammar = "grammar"\nparser = "treebank"\n'
    user.drop(write("project.toml", project))
    user.type_input("eat rice with sticks")
    assert user.header_text == "yong kuaizi chi fan"
    user.settings.parse_forest.click()
    user.wait()
    assert (user.session.project.decode.forest_threshold, user.header_text) == (
        6,
        "chi kuaizi de fan",
    )
    user.settings.forest_threshold.setValue(0.1)
    user.wait()
    assert user.header_text == "yong kuaizi chi fan"
