"""Projects, jobs, the command line and the window of Espalier."""
