"""The records that declare actions, views and panels, and the context that they receive."""
