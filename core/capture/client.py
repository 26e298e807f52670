"""The window's handle on the capture process."""

import atexit
import multiprocessing
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Self

from sightwalk.core.capture import commands
from sightwalk.core.capture.events import CaptureDied, CaptureError, CaptureEvent, Mailbox
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, WalkInfo
from sightwalk.core.system.signals import endings_held
from sightwalk.core.walks.journal.events import Press


class Capture:
    """Only `close` ever waits. All times, those of the blocks too, are from `clock.now`."""

    def __init__(self) -> None:
        self._mailbox = Mailbox()
        self._walks = 0
        self._process = _Process(self._mailbox)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        return self._process.pid

    @property
    def finished(self) -> bool:
        """Whether the process has gone, and all that it sent is ready for `poll`."""
        return self._process.ended

    def connect(self, setup: Setup) -> None:
        """Open the sources that have changed. A new sweep range waits for the end of the walk."""
        if self._process.ended:
            self._process.close()
            self._process = _Process(self._mailbox)
        self.send(setup)

    def start(self, path: Path, info: WalkInfo) -> int:
        """Begin a walk, Unlabelled, and give the number that its events will bear.

        Its start time and instruments are filled in.
        """
        self._walks += 1
        self.send(commands.StartWalk(path, info, self._walks))
        return self._walks

    def stop(self) -> None:
        self.send(commands.StopWalk())

    def press(self, label: Label, at: float) -> None:
        self.send(Press(at, label))

    def send(self, command: commands.Command) -> None:
        """Pass on any command, such as a mark or an undo for the walk in progress."""
        self._process.send(command)

    def poll(self) -> list[CaptureEvent]:
        return self._mailbox.take()

    def close(self) -> None:
        """End any walk, and wait until every walk is sealed."""
        self._process.close()


class _Process:
    """One process, with a thread for each way, so that a stopped process stops nobody else."""

    def __init__(self, mailbox: Mailbox) -> None:
        context = multiprocessing.get_context("spawn")
        commands_in, self._commands_out = context.Pipe(duplex=False)
        self._events_in, events_out = context.Pipe(duplex=False)
        self._child = context.Process(
            target=_serve, args=(commands_in, events_out), name="sightwalk capture"
        )
        with commands_in, events_out, endings_held():
            self._child.start()
        self.pid = self._child.pid
        self.ended = self._finishing = False
        self._mailbox = mailbox
        self._commands: SimpleQueue[commands.Command] = SimpleQueue()
        self._threads = [
            Thread(target=run, daemon=True) for run in (self._send_commands, self._receive_events)
        ]
        for thread in self._threads:
            thread.start()
        atexit.register(self.close)  # or else multiprocessing would wait for it for ever

    def send(self, command: commands.Command) -> None:
        self._finishing |= isinstance(command, commands.Finish)
        self._commands.put(command)

    def close(self) -> None:
        self.send(commands.Finish())
        for thread in self._threads:
            thread.join()
        atexit.unregister(self.close)

    def _send_commands(self) -> None:
        with suppress(OSError), self._commands_out:
            while not isinstance(command := self._commands.get(), commands.Finish):
                self._commands_out.send(command)

    def _receive_events(self) -> None:
        with suppress(EOFError, OSError), self._events_in:
            while True:
                for event in self._events_in.recv():
                    if isinstance(event, CaptureError):
                        sys.excepthook(CaptureError, event, None)
                    else:
                        self._mailbox.put(event)
        self._child.join()
        died = CaptureDied("Capture has stopped. What it recorded is kept. Connect again to go on.")
        with self._mailbox.changed:  # whoever reads of the death must find `ended` set
            if not self._finishing:
                self._mailbox.put(died)
            self.ended = True


def _serve(commands_in: Connection, events_out: Connection) -> None:
    from sightwalk.core.capture.process import serve  # the window need not load the drivers

    serve(commands_in, events_out)
