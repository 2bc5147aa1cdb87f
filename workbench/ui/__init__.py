"""The window and its views: the only package that imports Qt."""
