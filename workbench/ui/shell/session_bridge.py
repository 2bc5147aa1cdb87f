"""Drives the Qt-free session from the window's event loop."""

from PySide6.QtCore import QObject, Qt, QTimer

from workbench.session.session import Session
from workbench.workers.job_queue import JobQueue


def connect_to_event_loop(session: Session, owner: QObject) -> QTimer:
    """Poll the queues of `session` and renew its decoding, for as long as `owner` exists.

    Return the timer that is active while a decoding has been outdated but not yet requested.
    """
    for queue in session.background_queue, session.decoder_queue:
        _start_polling(queue, owner)
    decode_timer = QTimer(owner, singleShot=True, interval=0)
    decode_timer.timeout.connect(session.decode_controller.request_decode)
    session.decode_controller.result_outdated.connect(lambda: decode_timer.start())
    return decode_timer


def _start_polling(queue: JobQueue, owner: QObject) -> None:
    def update_timer() -> None:
        if queue.poll_interval_ms is None:
            timer.stop()
        else:
            timer.start(queue.poll_interval_ms)

    timer = QTimer(owner, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(queue.poll)
    queue.poll_interval_changed.connect(update_timer)
    update_timer()
