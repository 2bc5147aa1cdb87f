"""Detection, tokenization and its inverse, and the adaptation of typed text."""

import pytest

from engine.core.errors import EspalierError
from engine.grammar import parse_grammar
from engine.search.text_codec import TextCodec
from engine.text import TextOptions, TextProcessing, detect_processing
from engine.text.adaptation import InputAdapter
from engine.text.casing import learn_truecaser, truecase_tokens


@pytest.mark.parametrize(
    ("text", "expected", "tokens"),
    [
        (
            '"It\'s $5," Mr. Li said to you.',
            ("en", "moses"),
            '" It \'s $ 5 , " Mr. Li said to you .',
        ),
        ("Is it at 3:30 (a@b.org)?", ("en", "moses"), "Is it at 3:30 ( a@b.org ) ?"),
        ("Il boit de l'eau, et vous ?", ("fr", "moses"), "Il boit de l' eau , et vous ?"),
        ("Sie sagt: „Das geht's nicht“.", ("de", "moses"), "Sie sagt : „ Das geht's nicht “ ."),
        ("我们喜欢New York的咖啡。", ("zh", "jieba"), "我们 喜欢 New York 的 咖啡 。"),
        ("私はCDを買いました。", ("ja", "graphemes"), "私 は CD を 買 い ま し た 。"),
        ("ฉันชอบดื่มน้ำชามาก ขอบคุณนะครับ", ("th", "graphemes"), None),
    ],
)
def test_ordinary_text_is_detected_and_restored(text, expected, tokens):
    processing = detect_processing([text], TextOptions(casing="keep"))
    actual = processing.tokenize(text)
    assert (processing.language, processing.tokenizer) == expected
    assert tokens in (None, " ".join(actual))
    assert processing.detokenize(actual) == text
    assert processing.tokenize(" ".join(actual)) == actual
    assert not detect_processing([" ".join(actual)])


def test_a_word_list_with_an_abbreviation_needs_no_processing():
    assert not detect_processing(["Haus", "und"] * 20 + ["usw."])


def test_truecasing_changes_only_sentence_starts():
    truecaser = learn_truecaser([line.split() for line in ("The end saw Tom", "Tom saw the end")])
    actual = truecase_tokens(["The", "End", ".", "tom", "The"], truecaser)
    assert actual == ["the", "End", ".", "Tom", "The"]


def test_recasing_keeps_the_case_of_copied_words():
    processing = TextProcessing("en", "moses", "lower")
    assert processing.detokenize(
        ["npm", "likes", "anna", ".", "yes"], {"npm": "npm", "anna": "Anna"}
    ) == ("npm likes Anna. Yes")


def test_invalid_options_are_named():
    with pytest.raises(EspalierError, match="language must be a code"):
        TextOptions("English")


@pytest.mark.parametrize(
    ("typed", "prepared"),
    [
        ("The cat isn't here.", "the cat is n't here ."),
        ("The cat isn’t here.", "the cat isn 't here ."),
        ('Mr. Li said "no" (twice).', "mr. li said `` no '' -lrb- twice -rrb- ."),
        ("The cat saw Tom, I think.", "the cat saw Tom , I think ."),
        ("That is Peru", "that is Peru"),
        ("我喜欢花比。", "我 喜欢 花 比 。"),
        ("私は猫です。", "私 は 猫 です 。"),
    ],
)
def test_typed_text_is_adapted_to_the_vocabulary(typed, prepared):
    adapter = InputAdapter(lambda: set(prepared.split()))
    assert list(adapter.adapt_words(typed.split())) == prepared.split()


@pytest.mark.parametrize("text", ["the u.s. cat", "the Unknown cat .", "花比 花", "the 5.", "a.b"])
def test_prepared_text_with_unknown_words_is_unchanged(text):
    adapter = InputAdapter(lambda: {"the", "cat", ".", "花", "比", "5", "a", "b"})
    assert adapter.adapt_words(text.split()) == text.split()


@pytest.mark.parametrize("text", ["我在2019年3月去了New York。", "我在 New York 住了三年"])
def test_spaces_around_latin_words_do_not_prevent_segmentation(text):
    assert {"我", "在", "York"} <= {*TextProcessing("zh", "jieba").tokenize(text)}


@pytest.mark.parametrize(
    ("language", "tokenizer", "tokens", "expected"),
    [
        ("fr", "moses", "Il voit O 'Brien .", "Il voit O'Brien."),
        ("en", "moses", "He sees d' Artagnan .", "He sees d'Artagnan."),
        ("en", "moses", "He likes コ ー ラ too .", "He likes コーラ too."),
        ("zh", "jieba", "Mr. Li 来 了 。", "Mr. Li来了。"),
    ],
)
def test_copied_words_get_their_original_spacing(language, tokenizer, tokens, expected):
    assert TextProcessing(language, tokenizer).detokenize(tokens.split()) == expected


def test_every_word_of_an_upper_case_line_is_truecased(write):
    source = TextProcessing("en", "moses", "truecase", write("truecase", "Tom\nsees\nus\n"))
    codec = TextCodec(parse_grammar("S -> Tom sees us ||| x"), source)
    assert tuple(codec.encode_source(["TOM", "SEES", "NASA."])) == ("Tom", "sees", "NASA", ".")
    assert tuple(codec.encode_source(["Tom", "sees", "US"])) == ("Tom", "sees", "US")
