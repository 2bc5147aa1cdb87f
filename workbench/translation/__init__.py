"""Translating a file with a project's model."""
