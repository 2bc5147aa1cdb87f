"""Starts the application and its main window."""

import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from threading import Thread

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from engine.core.operating_system import get_termination_signals
from workbench.session.session import Session

_PRELOAD_DELAY_MS = 2000


def run(paths: Sequence[Path]) -> int:
    """Open the window on `paths`, or on the start page, and return once it has closed."""
    application = QApplication(["espalier"])
    application.setOrganizationName("Espalier")
    application.setApplicationName("Espalier")
    application.setStyle("Fusion")
    # The workers start now, and load while the views are imported.
    session = Session()
    try:
        from workbench.ui.shell.main_window import MainWindow

        window = MainWindow(session)
        window.report_unexpected_errors()
        window.close_on_signals(signal.SIGINT, *get_termination_signals())
        window.show()
        avoid_stalls()
        if paths:
            session.open_paths(paths)
        window.recovery.offer_recovery()
        return application.exec()
    finally:
        session.close()


def avoid_stalls() -> None:
    # A full collection would walk all of Qt's wrappers, and stall a step for 50 ms.
    gc.freeze()
    # A repaint waits for the GIL at each call into Python, while a background thread is running.
    sys.setswitchinterval(0.0005)
    # Formatting a rule imports Arrow, which would block the event loop for over 100 ms.
    preload = Thread(target=import_module, args=["engine.grammar.dialects.printer"])
    QTimer.singleShot(_PRELOAD_DELAY_MS, preload.start)
