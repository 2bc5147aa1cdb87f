"""psygnal signals that isolate their slots from one another, as Qt's do.

A slot receives only as many arguments as it accepts. An exception in a slot goes to
`sys.excepthook`, and the remaining slots and the emitter continue, so a bug in one view cannot
leave the session half updated. A connection keeps its slot alive: a widget that is deleted before
its window must disconnect.
"""

import sys
from collections.abc import Callable
from functools import update_wrapper
from typing import Any

from psygnal import Signal, SignalInstance


def create_signal(*argument_types: type) -> Signal:
    """Return the descriptor of a signal whose slots are isolated."""
    return Signal(*argument_types, signal_instance_class=_IsolatingSignalInstance)


class _IsolatingSignalInstance(SignalInstance):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._wrappers: dict[Callable[..., object], Callable[..., None]] = {}

    def connect(self, slot: Any = None, **options: Any) -> Any:
        def call_slot(*arguments: object) -> None:
            try:
                slot(*arguments)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)

        if not self.signature.parameters:
            options["max_args"] = 0  # Reading the signature of a Qt method is slow.
        update_wrapper(call_slot, slot, assigned=(), updated=())
        super().connect(self._wrappers.setdefault(slot, call_slot), **options)
        return slot

    def disconnect(self, slot: Any = None, missing_ok: bool = True) -> None:
        super().disconnect(self._wrappers.pop(slot, slot), missing_ok)
        if slot is None:
            self._wrappers.clear()
