"""The views, in one package for each workspace."""
