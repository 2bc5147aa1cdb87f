"""Packed forests of derivations, and the parts that every search over them shares."""
