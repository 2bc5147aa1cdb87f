"""Messages, tables and records that the command line and the window share."""
