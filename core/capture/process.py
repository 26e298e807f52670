"""The capture process: a recorder that takes orders, and outlives the window to end its walk."""

import logging
import signal
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Event, Thread
from typing import Any

from sightwalk.core.capture import orders
from sightwalk.core.capture.events import CaptureError
from sightwalk.core.capture.mailbox import Mailbox
from sightwalk.core.capture.recorder import TICK_S, Recorder
from sightwalk.core.capture.recording import logged
from sightwalk.core.capture.sealer import seal_apart
from sightwalk.core.capture.setup import Setup
from sightwalk.core.capture.sources.source import readers_first
from sightwalk.core.system.clock import now
from sightwalk.core.system.signals import release_endings, when_asked_to_end

LAST_WORDS_S = 5.0


class _ToWindow(logging.Handler):
    """Passes on each place's first error, since one in a tick recurs thirty times a second."""

    def __init__(self, mailbox: Mailbox) -> None:
        super().__init__(logging.ERROR)
        self._mailbox = mailbox
        self._places: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        place = "".join(traceback.format_tb(record.exc_info[2] if record.exc_info else None))
        if place not in self._places:
            self._places.add(place)
            self._mailbox.put(CaptureError(self.format(record)))


def serve(orders_in: "Connection[Any, Any]", events_out: "Connection[Any, Any]") -> None:
    mailbox, ending = Mailbox(), Event()
    sender = Thread(target=_send, args=(mailbox, events_out), name="events", daemon=True)
    sender.start()
    logging.root.addHandler(_ToWindow(mailbox))
    recorder = Recorder(mailbox.put, seal_apart)
    with when_asked_to_end(ending.set), readers_first():
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # it reaches the window too, which decides
        release_endings()
        while not ending.is_set():
            due = now() + TICK_S
            while not ending.is_set() and orders_in.poll(max(0.0, due - now())):
                with logged():
                    _obey(recorder, _receive(orders_in), ending)
            with logged():
                recorder.tick()
        recorder.close()
        mailbox.close()
        sender.join(LAST_WORDS_S)


def _receive(orders_in: "Connection[Any, orders.Order]") -> orders.Order:
    try:
        return orders_in.recv()
    except (EOFError, OSError):
        return orders.Finish()


def _obey(recorder: Recorder, order: orders.Order, ending: Event) -> None:
    match order:
        case Setup():
            recorder.connect(order)
        case orders.Start(path, info, walk):
            recorder.start(path, info, walk)
        case orders.Stop():
            recorder.stop()
        case orders.Press(label, at):
            recorder.press(label, at)
        case orders.Undo():
            recorder.undo()
        case orders.Mark(distance_m, at):
            recorder.mark(distance_m, at)
        case orders.Unmark(since):
            recorder.unmark(since)
        case orders.SetMarksFrom(marks_from):
            recorder.set_marks_from(marks_from)
        case orders.Move(path):
            recorder.move(path)
        case orders.Finish():
            ending.set()


def _send(mailbox: Mailbox, events_out: "Connection[Any, Any]") -> None:
    with suppress(OSError):
        while events := mailbox.wait_and_take():
            events_out.send(events)
