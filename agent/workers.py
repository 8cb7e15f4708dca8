"""Threads that are reused, since starting one costs a tenth of a step.

The standard executor will not do: it waits for its threads at exit, so a tool that hangs would
keep the process alive.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

Inbox = SimpleQueue[Callable[[], None]]
_IDLE_SECONDS = 0.5  # between slower steps, the cost of a new thread does not matter
_idle: list[Inbox] = []

if hasattr(os, "register_at_fork"):  # a forked child inherits the list, but not the threads
    os.register_at_fork(after_in_child=_idle.clear)


def start(work: Callable[[], None]) -> None:
    """Run `work`, which must not raise, at once and in a daemon thread."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=(inbox,), daemon=True).start()
    inbox.put(work)


def _serve(inbox: Inbox) -> None:
    while True:
        try:
            inbox.get(timeout=_IDLE_SECONDS)()
            _idle.append(inbox)
        except Empty:
            with suppress(ValueError):  # someone has just taken it, so work is on its way
                _idle.remove(inbox)
                return
