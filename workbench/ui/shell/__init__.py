"""The application, the main window and its frame."""
