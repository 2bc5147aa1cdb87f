"""Worker processes, and the messages that they send."""
