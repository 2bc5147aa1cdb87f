"""Short queries for the window's decoder worker, which keeps one model loaded."""
