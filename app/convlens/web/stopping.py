"""Hears that the server is told to stop. An application's own shutdown comes only after its replies end."""

import signal
import threading
from collections.abc import Callable
from types import FrameType


def when_stopping(act: Callable[[], None]) -> None:
    """Call this at start-up, once the server has set its own handlers. Those still run."""
    if threading.current_thread() is not threading.main_thread():
        return
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        act()
        if callable(handler := handlers[signal.Signals(number)]):
            handler(number, frame)

    for number, handler in handlers.items():
        if callable(handler):
            signal.signal(number, handle)
