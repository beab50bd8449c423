"""Ctrl-C as a request to stop, so that it never lands in the middle of an update."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupt:
    """Called for the answer: has Ctrl-C been pressed? A second press raises KeyboardInterrupt as usual."""

    def __init__(self) -> None:
        self.requested = False

    def __call__(self) -> bool:
        return self.requested

    def handle(self, *_: object) -> None:
        if self.requested:
            raise KeyboardInterrupt
        self.requested = True


@contextmanager
def deferred_interrupt() -> Iterator[Interrupt]:
    """Nested uses share one Interrupt. A program's own signal handler is left in place."""
    handler = signal.getsignal(signal.SIGINT)
    if isinstance(outer := getattr(handler, "__self__", None), Interrupt):
        yield outer
        return
    interrupt = Interrupt()
    if handler is not signal.default_int_handler or threading.current_thread() is not threading.main_thread():
        yield interrupt
        return
    signal.signal(signal.SIGINT, interrupt.handle)
    try:
        yield interrupt
    finally:
        signal.signal(signal.SIGINT, handler)
