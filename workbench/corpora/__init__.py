"""Importing, analysing, parsing and exporting sentence pairs."""
