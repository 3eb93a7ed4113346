"""Notes that a command is to stop, without stopping it in the middle of storing a reply."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, current_thread, main_thread

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interruption:
    """The signals to stop that a command has received."""

    def __init__(self) -> None:
        self.first: int | None = None  # the signal
        self.insisted = Event()  # set by a further Ctrl-C

    def hear(self, number: int, _frame: object) -> None:
        if self.first is None:
            self.first = number
        elif number == signal.SIGINT:  # a closing terminal, or a supervisor, may send the others twice by itself
            self.insisted.set()


@contextmanager
def interruptions_noted() -> Iterator[Interruption]:
    """Has Ctrl-C, SIGTERM and a closed terminal only set a mark. A signal that is ignored, as by nohup, stays so."""
    interruption = Interruption()
    replaced = {}
    if current_thread() is main_thread():  # no other thread may set a handler
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                replaced[number] = signal.signal(number, interruption.hear)
    try:
        yield interruption
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)
