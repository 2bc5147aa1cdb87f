"""The timeline of a recorded search, and the drawings of its steps."""
