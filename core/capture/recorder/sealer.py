"""Sealing in a process of its own, since HDF5 would hold up the threads that read the card."""

import multiprocessing
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from sightwalk.core.errors import SightwalkError, StorageError, explain
from sightwalk.core.system.child import become_background_child
from sightwalk.core.system.signals import endings_held


def seal_apart(path: Path) -> Path:
    """Seal a walk and wait for it. Only a kill interrupts the work, and opening redoes it."""
    context = multiprocessing.get_context("spawn")
    answers, answering = context.Pipe(duplex=False)
    process = context.Process(target=_seal, args=(path, answering), name="sightwalk sealing")
    with answers:
        with answering, endings_held():
            process.start()
        try:
            answer = answers.recv()
        except EOFError:
            answer = "Sealing was interrupted."
    process.join()
    if isinstance(answer, Path):
        return answer
    raise StorageError(answer)


def _seal(path: Path, answering: "Connection[Path | str, None]") -> None:
    from sightwalk.core.walks.journal.sealing import seal

    become_background_child()
    try:
        answer: Path | str = seal(path)
    except (SightwalkError, OSError) as error:
        answer = explain(error)
    with suppress(OSError):
        answering.send(answer)
