import pytest

from engine.core.errors import EspalierError
from engine.grammar import parse_grammar
from engine.search import Parsing, Translator
from support.phrase_problems import WEIGHTS, enumerate_translations, generate_problem

DECODERS = ["phrase", "phrase-stack"]


@pytest.mark.parametrize("limit", [0, 2, 3, 6])
@pytest.mark.parametrize("decoder", DECODERS)
def test_unpruned_search_ranks_every_translation(small_lm, decoder, limit):
    for words, table, grammar in map(generate_problem, range(30)):
        expected = sorted(
            score + WEIGHTS["lm"] * small_lm.score(" ".join(target))
            for target, score in enumerate_translations(words, table, limit)
        )[::-1][:300]
        parsing = Parsing(copy=True, distortion_limit=limit)
        actual = Translator(grammar, small_lm, WEIGHTS, parsing).nbest(words, 300, decoder, 0)
        assert [derivation.score for derivation in actual] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize("decoder", DECODERS)
def test_a_narrow_beam_gives_a_true_translation_with_its_true_score(small_lm, decoder, beam):
    for words, table, grammar in map(generate_problem, range(30)):
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(copy=True, distortion_limit=3))
        best = translator.translate(words, decoder, beam)
        score_without_lm = best.score - WEIGHTS["lm"] * small_lm.score(best.text)
        assert (best.words, pytest.approx(score_without_lm, abs=1e-3)) in list(
            enumerate_translations(words, table, 3)
        )
        weighted = sum(WEIGHTS.get(name, 0) * value for name, value in best.features.items())
        assert weighted == pytest.approx(best.score, abs=1e-3)
        assert translator.record(words, decoder, beam)[0][0].score == best.score


def test_rules_with_variables_are_rejected():
    with pytest.raises(EspalierError, match="needs phrase pairs"):
        Translator(parse_grammar("X -> a [X] ||| [X] b")).translate("a", "phrase")
