"""Views of the corpus: its alignments, learning them, and coverage."""
