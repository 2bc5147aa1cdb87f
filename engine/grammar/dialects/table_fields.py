"""The names of the columns of a TSV file, which are also the keys of a JSON line."""

FIELDS = ("source", "target", "features", "counts", "links", "probability")
"""Any other column of a TSV file is a feature."""
