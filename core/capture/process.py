"""The capture process: a recorder that takes commands, and outlives the window to end its walk."""

import logging
import signal
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Event, Thread
from typing import Any

from sightwalk.core.capture import commands
from sightwalk.core.capture.events import CaptureError, Mailbox
from sightwalk.core.capture.recorder.journal_worker import logged, seal_in_child
from sightwalk.core.capture.recorder.recorder import Recorder
from sightwalk.core.capture.setup import Setup
from sightwalk.core.capture.sources.source import prioritise_readers
from sightwalk.core.system.clock import now
from sightwalk.core.system.signals import release_endings, when_asked_to_end

_LAST_EVENTS_S = 5.0  # the longest wait for a frozen window to take them; a judgement


class _ErrorForwarder(logging.Handler):
    """Passes on each place's first error, since one in a tick recurs at every tick."""

    def __init__(self, mailbox: Mailbox) -> None:
        super().__init__(logging.ERROR)
        self._mailbox = mailbox
        self._places: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        place = "".join(traceback.format_tb(record.exc_info[2] if record.exc_info else None))
        if place not in self._places:
            self._places.add(place)
            self._mailbox.put(CaptureError(self.format(record)))


def serve(commands_in: Connection, events_out: Connection) -> None:
    mailbox, ending = Mailbox(), Event()
    sender = Thread(target=_send, args=(mailbox, events_out), name="events", daemon=True)
    sender.start()
    logging.root.addHandler(_ErrorForwarder(mailbox))
    recorder = Recorder(mailbox.put, seal_in_child)
    with when_asked_to_end(ending.set), prioritise_readers():
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # it reaches the window too, which decides
        release_endings()
        while not ending.is_set():
            due = now() + recorder.tick_s
            while not ending.is_set() and commands_in.poll(max(0.0, due - now())):
                with logged():
                    _dispatch(recorder, _receive(commands_in), ending)
            with logged():
                recorder.tick()
        recorder.close()
        mailbox.close()
        sender.join(_LAST_EVENTS_S)


def _receive(commands_in: "Connection[Any, commands.Command]") -> commands.Command:
    try:
        return commands_in.recv()
    except (EOFError, OSError):
        return commands.Finish()


def _dispatch(recorder: Recorder, command: commands.Command, ending: Event) -> None:
    match command:
        case Setup():
            recorder.connect(command)
        case commands.StartWalk(path, info, walk):
            recorder.start(path, info, walk)
        case commands.StopWalk():
            recorder.stop()
        case commands.SetMarksFrom(marks_from):
            recorder.metadata.update(marks_from=marks_from)
        case commands.Move(path):
            recorder.move(path)
        case commands.Finish():
            ending.set()
        case _:
            recorder.apply(command)


def _send(mailbox: Mailbox, events_out: Connection) -> None:
    with suppress(OSError):
        while events := mailbox.wait_and_take():
            events_out.send(events)
