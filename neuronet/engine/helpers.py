"""Starting and dismissing the threads that help with wide products."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from neuronet import engine
from neuronet.core.arrays import Array
from neuronet.engine import protocol


@contextmanager
def helper_threads(memory: Array, count: int) -> Iterator[Array]:
    """Gives one mailbox per helper."""
    mailboxes = np.zeros(count, protocol.MAILBOX)
    if not count:
        yield mailboxes
        return
    dismissed = threading.Event()

    def help_out(helper: int) -> None:
        while not dismissed.wait(1e-5):  # The short sleep frees a core that the main thread may be waiting for.
            engine.kernels().help_with_products(memory, mailboxes, helper)

    for helper in range(count):
        threading.Thread(target=help_out, args=(helper,)).start()
    try:
        yield mailboxes
    finally:
        dismissed.set()
