"""Data files, which are installed as the package `workbench.resources`."""
