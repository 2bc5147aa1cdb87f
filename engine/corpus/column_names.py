"""What the header of a column says about it: its language or its role."""

import re

_LANGUAGES = """
    af afr afrikaans, am amh amharic, ar ara arabic, az aze azerbaijani, be bel belarusian,
    bg bul bulgarian, bn ben bengali, ca cat catalan, cs ces czech čeština, cy cym welsh,
    da dan danish dansk, de deu ger german deutsch allemand, el ell greek,
    en eng english englisch anglais inglés 英语 英文 英語, eo epo esperanto,
    es spa spanish español spanisch espagnol, et est estonian, eu eus basque, fa fas pes persian,
    fi fin finnish suomi, fr fra fre french français französisch, ga gle irish, gl glg galician,
    gu guj gujarati, ha hau hausa, he heb hebrew, hi hin hindi, hr hrv croatian,
    hu hun hungarian magyar, hy hye armenian, id ind indonesian, is isl icelandic,
    it ita italian italiano, ja jpn japanese 日本語, ka kat georgian, kk kaz kazakh, km khm khmer,
    ko kor korean 한국어, la lat latin, lo lao, lt lit lithuanian, lv lav latvian,
    mk mkd macedonian, ml mal malayalam, mn mon mongolian, mr mar marathi, ms msa malay,
    mt mlt maltese, my mya burmese, nb nob, ne nep nepali, nl nld dutch nederlands,
    no nor norwegian norsk, pa pan punjabi, pl pol polish polski, pt por portuguese português,
    ro ron romanian, ru rus russian русский, sk slk slovak, sl slv slovenian, sq sqi albanian,
    sr srp serbian, sv swe swedish svenska, sw swa swahili, ta tam tamil, te tel telugu,
    th tha thai, tl tgl tagalog, tr tur turkish türkçe, uk ukr ukrainian, ur urd urdu,
    uz uzb uzbek, vi vie vietnamese, yo yor yoruba, zh zho cmn chinese mandarin 中文 汉语,
    zu zul zulu
"""
_LANGUAGE_CODES = {
    name: names[0] for names in map(str.split, _LANGUAGES.split(",")) for name in names
}
_ROLE_WORDS = {
    "metadata": "id ids key index number note notes comment comments context status author date "
    "license attribution url domain score tags lang language",
    "source": "source src original input front historical",
    "target": "target tgt trg translation translated reference output back modern normalized",
}
_GENERIC_WORDS = frozenset(("text", "sentence", "sentences", "segment", "word", "phrase"))
_match_language_tag = re.compile(r"([a-z]{2,3})(?:[-_](?:[a-z]{2}|[a-z]{4}|\d{3}))+").fullmatch
is_label = re.compile(r"[\w #/-]+(\([^()]*\))?|(?i:nr|no)\.").fullmatch
"""Matches what may be a header, as it lacks the punctuation of a sentence."""
_find_words = re.compile(r"[^\W\d_]+").findall


def find_language(name: str) -> str | None:
    """Return the code of the language that the header or language tag `name` stands for.

    >>> [find_language(name) for name in ("en-US", "Chinese (Simplified)", "text_deu", "it is")]
    ['en', 'zh', 'de', None]
    """
    if tag := _match_language_tag(name.casefold()):
        return _LANGUAGE_CODES.get(tag[1], tag[1])
    words = [
        word for word in _list_words(name) if word not in _GENERIC_WORDS and not _get_role(word)
    ]
    return _LANGUAGE_CODES.get(words[0]) if len(words) == 1 else None


def find_role(name: str) -> str | None:
    """Return `source`, `target` or `metadata`, if the header `name` says so.

    >>> [find_role(name) for name in ("Source text", "translation_id", "English", "go back")]
    ['source', 'metadata', None, None]
    """
    words = _list_words(name)
    if not all(
        word in _GENERIC_WORDS or word in _LANGUAGE_CODES or _get_role(word) for word in words
    ):
        return None
    return next((role for role in _ROLE_WORDS if role in map(_get_role, words)), None)


def is_column_name(text: str) -> bool:
    words = _list_words(text)
    return bool(
        find_role(text) or find_language(text) or (words and _GENERIC_WORDS.issuperset(words))
    )


def _list_words(name: str) -> list[str]:
    return _find_words(name.partition("(")[0].casefold()) if is_label(name) else []


def _get_role(word: str) -> str | None:
    return next((role for role, words in _ROLE_WORDS.items() if word in words.split()), None)
