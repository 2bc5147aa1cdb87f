"""The only code that understands language-model state.

Left to right, a string is summarized by its *state*, the last words that can still matter:

    advance(state, word) -> log10 p(word | state), the next state

Bottom up, a string has been scored as if nothing came before it, so it also carries its *prefix*,
the first words whose probability a context can change. `combine` rescores just those:

    combine((prefix a, state a), (prefix b, state b)) -> correction, (prefix ab, state ab)

A prefix closes at order - 1 words, or sooner, at a word that the model never saw after the words
before it (Heafield et al. 2011). From then on a context adds only backoff weights, the same for
any such word, so the prefix holds <s> instead and more strings recombine.

States and prefixes are interned as integers. A call through KenLM's Python binding costs ten times
as much as a lookup in the memo, so KenLM scores each n-gram once. For words that the model never
saw together, KenLM computes only the shorter n-gram's score and the context's backoff, each once.
"""

from __future__ import annotations

import cython
import kenlm
import numpy as np

from engine.core import table, views
from engine.core.lists import FloatList, IntList
from engine.core.table import Table
from engine.core.vocabulary import Vocabulary
from engine.lm import suffix_filter
from engine.lm.model import BEGIN, UNKNOWN, LanguageModel

_BOUNDARY_CACHE_SIZE = cython.declare(cython.int, 4096)
_BACKOFF_NOT_COMPUTED = cython.declare(cython.double, 1e9)
_BACKOFF_UNAVAILABLE = cython.declare(cython.double, 2e9)

# A prefix is its row in the prefix tables, shifted left past one flag that marks it as closed.
_CLOSED = cython.declare(cython.const[cython.int], 1)
_ROW_SHIFT = cython.declare(cython.const[cython.int], 1)

# The record of an entry in `Scorer.boundary_cache`.
_CACHED_STATE = cython.declare(cython.const[cython.int], 0)
_CACHED_ROW = cython.declare(cython.const[cython.int], 1)
_CACHED_NEXT_STATE = cython.declare(cython.const[cython.int], 2)
_CACHE_ENTRY_SIZE = cython.declare(cython.const[cython.int], 3)


class Scorer:
    """Scores words and strings. Without a model, every word scores 0 and all strings recombine.

    State 0 is an unknown context. A string's boundary is its prefix (`left`) and its state
    (`right`). That of the empty string is `(empty_prefix, 0)`, and that of the start of a sentence
    is `(closed_prefix, begin_state)`. `calls` counts the n-grams scored, and `queries` those that
    were passed to KenLM.
    """

    def __init__(self, model: LanguageModel | None) -> None:
        self.model = model
        self.pair_filter: suffix_filter.NgramSuffixFilter | None
        self.triple_filter: suffix_filter.NgramSuffixFilter | None
        suffix_filters = getattr(model, "suffix_filters", None)
        self.pair_filter, self.triple_filter = suffix_filters or (None, None)
        self.order = model.order if model else 1
        self.context_length = self.order - 1
        self.calls = self.queries = 0
        self.vocabulary = Vocabulary()
        self.word_texts = self.vocabulary.strings
        # Indexed by word: its fingerprint, and its score, state and prefix without a context.
        self.fingerprints, self.unigram_scores = IntList(), FloatList()
        self.word_states, self.word_prefixes = IntList(), IntList()
        # Indexed by state: its last word, a fingerprint of its last two words, and the total
        # backoff weight for a word that the model never saw after the last word.
        self.states: list[kenlm.State] = [kenlm.State()]
        self.last_words, self.last_pairs, self.backoffs = IntList(1), IntList(1), FloatList(1)
        self.state_ids, self.memo, self.prefix_extensions = Table(), Table(), Table()
        # A direct-mapped cache for `score_boundary`, whose arguments repeat often within a cube.
        # It fits in the CPU cache. An entry is (state, prefix row, next state).
        self.boundary_cache: views.Ints
        self.boundary_deltas: views.Floats
        self.boundary_cache, self.boundary_deltas = (
            np.full(_CACHE_ENTRY_SIZE * _BOUNDARY_CACHE_SIZE, -1, np.int32),
            np.zeros(_BOUNDARY_CACHE_SIZE),
        )
        # The lowest bit of a prefix is set if it is closed. The other bits index these lists.
        self.prefix_words, self.closed_prefixes = IntList(self.context_length), IntList(1, -1)
        self.prefix_lengths, self.prefix_states = IntList(1), IntList(1)
        self.prefix_scores = FloatList(1)
        self.empty_prefix, self.closed_prefix = 0 if model else _CLOSED, _CLOSED
        self.begin_state = self.unknown_word = self.unseen_marker = 0
        if model:
            self.base_score, self.full_score = model.BaseScore, model.BaseFullScore
            self.scratch_state = kenlm.State()
            model.NullContextWrite(self.states[0])
            self.unknown_word, self.unseen_marker = self.add_word(UNKNOWN), self.add_word(BEGIN)
            model.BeginSentenceWrite(self.scratch_state)
            self.begin_state = self.intern_state(0, self.unseen_marker)

    def get_word_id(self, text: str) -> cython.int:
        """Return the ID of the word `text`, or `unknown_word` if it is out of vocabulary."""
        if self.model is None:
            return self.unknown_word
        text = self.model.unnormalized_words.get(text, text)
        return self.add_word(text) if text in self.model else self.unknown_word

    def add_word(self, text: str) -> cython.int:
        word: cython.int = self.vocabulary[text]
        if word == self.unigram_scores.size:
            self.fingerprints.append(suffix_filter.compute_fingerprint(text.encode()))
            self.unigram_scores.append(self.query_model(0, word))
            self.word_states.append(self.intern_state(0, word))
            self.word_prefixes.append(-1)
        return word

    def advance(self, state: cython.int, word: cython.int) -> tuple[cython.double, cython.int]:
        """Return log10 p(`word` | `state`) and the next state, and count the call."""
        self.calls += self.context_length > 0
        return self.score_word(state, word)

    def score_word(self, state: cython.int, word: cython.int) -> tuple[cython.double, cython.int]:
        """Return the same as `advance` without counting a call, for results that are cached."""
        if self.context_length == 0:
            return 0.0, 0
        if state == 0:
            return self.unigram_scores.data[word], self.word_states.data[word]
        last_word = self.last_words.data[state]
        shorter_state = self.word_states.data[last_word]
        # In a prefix, <s> stands for any unseen word, even if the model has seen <s> there.
        is_unseen: cython.bint = word == self.unseen_marker or self.is_unseen(last_word, word)
        if is_unseen and (backoff := self.get_backoff(state)) < _BACKOFF_UNAVAILABLE:
            return self.unigram_scores.data[word] + backoff, self.word_states.data[word]
        if (
            state != shorter_state
            and self.triple_filter is not None
            and self.triple_filter.excludes(
                self.last_pairs.data[state], self.fingerprints.data[word]
            )
            and max(self.get_backoff(state), self.get_backoff(shorter_state)) < _BACKOFF_UNAVAILABLE
        ):
            score, next_state = self.get_cached_score(shorter_state, word)
            return score + (
                self.backoffs.data[state] - self.backoffs.data[shorter_state]
            ), next_state
        return self.get_cached_score(state, word)

    def get_cached_score(
        self, state: cython.int, word: cython.int
    ) -> tuple[cython.double, cython.int]:
        """Return the memoized score of `word` in `state`, and the next state."""
        slot = self.memo.find(table.pack_key(state, word))
        if self.memo.values[slot] >= 0:
            return self.memo.scores[slot], self.memo.values[slot]
        score = self.query_model(state, word)
        return score, self.memo.put(
            table.pack_key(state, word), self.intern_state(state, word), score
        )

    def is_unseen(self, first: cython.int, second: cython.int) -> cython.bint:
        """Return whether the model certainly has no n-gram that ends in `first`, `second`."""
        fingerprints = self.fingerprints
        return self.pair_filter is not None and self.pair_filter.excludes(
            fingerprints.data[first], fingerprints.data[second]
        )

    def get_backoff(self, state: cython.int) -> cython.double:
        """Return the total backoff weight of `state`, or `_BACKOFF_UNAVAILABLE`.

        It is measured by scoring <unk> or <s>, one of which is nearly always unseen in `state`.
        """
        if self.backoffs.data[state] == _BACKOFF_NOT_COMPUTED:
            last_word = self.last_words.data[state]
            word = (
                self.unknown_word
                if self.is_unseen(last_word, self.unknown_word)
                else self.unseen_marker
            )
            backoff = self.query_model(state, word) - self.unigram_scores.data[word]
            is_valid: cython.bint = (
                self.is_unseen(last_word, word) and self.unigram_scores.data[word] > -200
            )
            self.backoffs.data[state] = backoff if is_valid else _BACKOFF_UNAVAILABLE
        return self.backoffs.data[state]

    def append(
        self, left: cython.int, right: cython.int, word: cython.int
    ) -> tuple[cython.double, cython.int, cython.int]:
        """Append `word` to the string (`left`, `right`). Return its score, the prefix and state."""
        score, right = self.score_word(right, word)
        return score, left if left & _CLOSED else self.extend_prefix(left, word), right

    def combine(
        self, left: cython.int, right: cython.int, next_left: cython.int, next_right: cython.int
    ) -> tuple[cython.double, cython.int, cython.int]:
        """Concatenate the scored strings (`left`, `right`) and (`next_left`, `next_right`).

        Return the change in their total score, and the new prefix and state.
        """
        if left == 0:
            return 0.0, next_left, next_right
        row = next_left >> _ROW_SHIFT
        score_delta, right = self.apply_context(right, next_left, next_right)
        offset, end = (
            row * self.context_length,
            row * self.context_length + self.prefix_lengths.data[row],
        )
        while offset < end and not left & _CLOSED:
            left, offset = self.extend_prefix(left, self.prefix_words.data[offset]), offset + 1
        return score_delta, left, right

    def apply_context(
        self, state: cython.int, left: cython.int, right: cython.int
    ) -> tuple[cython.double, cython.int]:
        """Apply the context `state` to the string (`left`, `right`).

        Return the change in the string's score, and the state after the string.
        """
        if state == 0:
            return 0.0, right
        score_delta, state = self.score_boundary(state, left >> _ROW_SHIFT)
        return score_delta, right if left & _CLOSED else state

    def score_boundary(
        self, state: cython.int, row: cython.int
    ) -> tuple[cython.double, cython.int]:
        """Rescore the prefix in `row` after `state`. Return the score change and next state."""
        length = self.prefix_lengths.data[row]
        self.calls += length
        slot = (state * 40503 + row) & _BOUNDARY_CACHE_SIZE - 1
        entry = _CACHE_ENTRY_SIZE * slot
        if (
            self.boundary_cache[entry + _CACHED_STATE] != state
            or self.boundary_cache[entry + _CACHED_ROW] != row
        ):
            self.boundary_cache[entry + _CACHED_STATE] = state
            self.boundary_cache[entry + _CACHED_ROW] = row
            score_delta, start = -self.prefix_scores.data[row], row * self.context_length
            for offset in range(start, start + length):
                word = self.prefix_words.data[offset]
                score, state = self.score_word(state, word)
                score_delta += score
                if offset == start and state == self.word_states.data[word]:
                    # The state no longer depends on the context, so the other scores are unchanged.
                    score_delta, state = (
                        score - self.unigram_scores.data[word],
                        self.prefix_states.data[row],
                    )
                    break
            self.boundary_cache[entry + _CACHED_NEXT_STATE] = state
            self.boundary_deltas[slot] = score_delta
        return self.boundary_deltas[slot], self.boundary_cache[entry + _CACHED_NEXT_STATE]

    def shorten_boundary(
        self, left: cython.int, right: cython.int
    ) -> tuple[cython.int, cython.int]:
        """Return the boundary (`left`, `right`) reduced to one word a side, as for bigrams."""
        if left >> _ROW_SHIFT > 0:
            left = (
                self.extend_prefix(
                    0, self.prefix_words.data[(left >> _ROW_SHIFT) * self.context_length]
                )
                | _CLOSED
            )
        if right and right != self.begin_state:
            right = self.word_states.data[self.last_words.data[right]]
        return left, right

    def get_cache_size(self) -> cython.int:
        """Return the number of memoized n-gram scores and prefix extensions."""
        return self.memo.size + self.prefix_extensions.size

    def query_model(self, state: cython.int, word: cython.int) -> cython.double:
        """Return KenLM's score of `word` in `state`, and put the next state in `scratch_state`."""
        self.queries += 1
        score: cython.double = self.base_score(
            self.states[state], self.word_texts[word], self.scratch_state
        )
        return max(score, -999.0)  # A model may return -inf, which no correction could undo.

    def intern_state(self, previous_state: cython.int, word: cython.int) -> cython.int:
        """Return the ID of `scratch_state`, which follows `previous_state` and `word`.

        States are identified by a 64-bit hash, as KenLM identifies n-grams.
        """
        fingerprint: cython.longlong = hash(self.scratch_state)
        state = self.state_ids.get(fingerprint)
        if state < 0:
            state = self.state_ids.put(fingerprint, len(self.states), 0)
            self.states.append(self.scratch_state)
            self.last_words.append(word)
            fingerprints = self.fingerprints
            self.last_pairs.append(
                suffix_filter.combine_hashes(
                    fingerprints.data[self.last_words.data[previous_state]], fingerprints.data[word]
                )
            )
            self.backoffs.append(_BACKOFF_NOT_COMPUTED)
            self.scratch_state = kenlm.State()
        return state

    def extend_prefix(self, prefix: cython.int, word: cython.int) -> cython.int:
        """Return the open `prefix` extended by `word`."""
        row, length = prefix >> _ROW_SHIFT, self.prefix_lengths.data[prefix >> _ROW_SHIFT]
        if length == 0:
            if self.word_prefixes.data[word] < 0:
                word_prefix = self.add_prefix(0, word)
                self.word_prefixes.data[word] = word_prefix
            return self.word_prefixes.data[word]
        if self.is_unseen(self.prefix_words.data[row * self.context_length + length - 1], word):
            return self.close_prefix(prefix)
        extended = self.prefix_extensions.get(table.pack_key(prefix, word))
        if extended >= 0:
            return extended
        self.queries += 1
        context = self.states[self.prefix_states.data[row]]
        match = self.full_score(context, self.word_texts[word], self.scratch_state)
        extended = (
            self.add_prefix(prefix, word)
            if match.ngram_length > length
            else self.close_prefix(prefix)
        )
        return self.prefix_extensions.put(table.pack_key(prefix, word), extended, 0)

    def close_prefix(self, prefix: cython.int) -> cython.int:
        """Return `prefix` closed by a word that the model never saw after it."""
        if self.closed_prefixes.data[prefix >> _ROW_SHIFT] < 0:
            closed = self.add_prefix(prefix, self.unseen_marker)
            self.closed_prefixes.data[prefix >> _ROW_SHIFT] = closed
        return self.closed_prefixes.data[prefix >> _ROW_SHIFT]

    def add_prefix(self, prefix: cython.int, word: cython.int) -> cython.int:
        """Create and return the prefix that consists of `prefix` followed by `word`."""
        row = prefix >> _ROW_SHIFT
        length = self.prefix_lengths.data[row]
        for offset in range(self.context_length):
            self.prefix_words.append(
                self.prefix_words.data[row * self.context_length + offset]
                if offset < length
                else word
            )
        score, state = self.score_word(self.prefix_states.data[row], word)
        self.prefix_scores.append(self.prefix_scores.data[row] + score)
        self.prefix_states.append(state)
        self.closed_prefixes.append(-1)
        is_closed: cython.bint = length + 1 == self.context_length or word == self.unseen_marker
        return self.prefix_lengths.append(length + 1) << _ROW_SHIFT | is_closed
