"""Finds the head child of a Penn Treebank phrase, by the head rules of Collins (1999)."""

from collections.abc import Sequence

_FIRST, _LAST = False, True
_NOUNS = "NN|NNP|NNPS|NNS|NX|POS|JJR NP $|ADJP|PRN CD JJ|JJS|RB|QP"

# For each phrase: the end to search from, and the labels to look for, in priority order.
_RULES = {
    "ADJP": (_FIRST, "NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB"),
    "ADVP": (_LAST, "RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN"),
    "CONJP": (_LAST, "CC RB IN"),
    "FRAG": (_LAST, ""),
    "LST": (_LAST, "LS :"),
    "NAC": (_FIRST, "NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW"),
    "NML": (_LAST, _NOUNS),
    "NP": (_LAST, _NOUNS),
    "NX": (_LAST, _NOUNS),
    "PP": (_LAST, "IN TO VBG VBN RP FW"),
    "PRT": (_LAST, "RP"),
    "QP": (_FIRST, "$ IN NNS NN JJ RB DT CD NCD QP JJR JJS"),
    "RRC": (_LAST, "VP NP ADVP ADJP PP"),
    "S": (_FIRST, "TO IN VP S SBAR ADJP UCP NP"),
    "SBAR": (_FIRST, "WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG"),
    "SBARQ": (_FIRST, "SQ S SINV SBARQ FRAG"),
    "SINV": (_FIRST, "VBZ VBD VBP VB MD VP S SINV ADJP NP"),
    "SQ": (_FIRST, "VBZ VBD VBP VB MD VP SQ"),
    "UCP": (_LAST, ""),
    "VP": (_FIRST, "TO VBD VBN MD VBZ VB VBG VBP AUX AUXG VP ADJP NN NNS NP"),
    "WHADJP": (_FIRST, "CC WRB JJ ADJP"),
    "WHADVP": (_LAST, "CC WRB"),
    "WHNP": (_FIRST, "WDT WP WP$ WHADJP WHPP WHNP"),
    "WHPP": (_LAST, "IN TO FW"),
}
_PRIORITIES = {
    phrase: (from_last, [frozenset(group.split("|")) for group in priorities.split()])
    for phrase, (from_last, priorities) in _RULES.items()
}


def find_head_child(label: str, children: Sequence[str]) -> int:
    """Return the index of the head among `children`, or 0 if `label` has no head rule.

    >>> find_head_child("NP", ["DT", "JJ", "NN", "PP"]), find_head_child("NP", ["NP", ",", "NP"])
    (2, 0)
    """
    from_last, label_groups = _PRIORITIES.get(label, (_FIRST, []))
    for group in label_groups:
        # Of several noun phrases, the first is the one that the others modify.
        for index in _get_search_order(
            children, from_last and not (label == "NP" and "NP" in group)
        ):
            if children[index] in group:
                return index
    return _get_search_order(children, from_last)[0]


def _get_search_order(children: Sequence[str], from_last: bool) -> range:
    return range(len(children))[:: -1 if from_last else 1]
