"""Dialogs, one in each module."""
