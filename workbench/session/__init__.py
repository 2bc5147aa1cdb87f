"""What is open in the window, without Qt. Views observe it and send it commands.

`session.Session` composes the other modules. Only this package assigns their state or emits their
signals.
"""
