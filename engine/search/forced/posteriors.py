"""A soft word alignment of one sentence pair, from the associations between its words.

An HMM (Vogel, Ney and Tillmann 1996) with fixed jump probabilities runs in each direction. Its
emission is the likelihood ratio of a word pair, and 1 for an unaligned word. The result is the
geometric mean of the two posteriors, so a link needs the support of both directions. A link is
then discounted if one of its words has a stronger one, because neighbors co-occur with a word's
translation too.
"""

import numpy as np

from engine.search.forced.lexicon import Matrix

_NULL_PROBABILITY = 0.1
_JUMP_DECAY = 0.3
_LONG_JUMP_WEIGHT = 0.005
"""A floor on the weight of a jump, because verbs and clauses move any distance."""


def compute_link_posteriors(associations: Matrix) -> Matrix:
    """Return the probability of each link, given the likelihood ratio of each word pair."""
    if not associations.size:
        return associations
    links = np.sqrt(_run_forward_backward(associations) * _run_forward_backward(associations.T).T)
    strongest = np.maximum(links.max(axis=0), links.max(axis=1, keepdims=True))
    return links * np.sqrt(links / strongest)


def _run_forward_backward(associations: Matrix) -> Matrix:
    """Return the posterior probability that each column's word is aligned to each row's word."""
    row_count, column_count = associations.shape
    # State 0 precedes the first word, and an unaligned word keeps the state.
    states = np.arange(row_count + 1)
    jumps = _JUMP_DECAY ** np.abs(states - states[:, None] - 1) + _LONG_JUMP_WEIGHT
    jumps[:, 0] = 0
    jumps *= (1 - _NULL_PROBABILITY) / jumps.sum(axis=1, keepdims=True)
    emissions = np.vstack([np.zeros(column_count), associations]).T
    forward, aligned = (states == 0).astype(float), np.empty_like(emissions)
    scales = np.empty(column_count)
    for column in range(column_count):
        aligned[column] = forward @ jumps * emissions[column]
        forward = aligned[column] + _NULL_PROBABILITY * forward
        scales[column] = forward.sum()
        forward /= scales[column]
    backward = np.ones(row_count + 1)
    for column in reversed(range(column_count)):
        backward /= scales[column]
        aligned[column] *= backward
        backward = jumps @ (emissions[column] * backward) + _NULL_PROBABILITY * backward
    return aligned[:, 1:].T
