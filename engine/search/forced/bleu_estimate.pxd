cimport cython
from libc cimport math

from engine.core.lists cimport FloatList, IntList


@cython.final
cdef class BleuEstimator:
    cdef int reference_length, evaluation_count
    cdef IntList next_ngrams, reference_counts, counts, last_evaluations
    cdef FloatList matches
    cdef double estimate_bleu(self, IntList words, double outside_share) noexcept
    cdef int count_matches(self, IntList words) noexcept
