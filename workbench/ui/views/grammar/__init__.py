"""Views of the grammar: its rules, its text, binarization and generation."""
