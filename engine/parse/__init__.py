"""Forest builders: from an input and a grammar to all of its derivations."""
