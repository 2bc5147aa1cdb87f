"""Canvases, plots and drawings, and their export as figures."""
