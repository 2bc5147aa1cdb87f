"""Long-running tasks for the window's background worker. Each function takes `progress`."""
