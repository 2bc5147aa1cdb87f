"""Searches that are constrained to a given translation, or to given rule choices."""
