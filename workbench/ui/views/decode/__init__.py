"""Views of one input: its search, and its parse as a pair."""
