"""Widgets that know about rules, derivations and settings, and that several views share."""
