"""The Results workspace: the analysis of a test set, and experiments."""
