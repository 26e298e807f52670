"""Training in a child process, which the window can watch and cancel. Nothing here needs torch."""

import logging
import multiprocessing
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from sightwalk.core.charts import Figure
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import ModelCard, Weights, write_model
from sightwalk.core.los.evaluation.results import Evaluation, Unscored
from sightwalk.core.los.options import DEFAULT_OPTIONS, TrainingOptions
from sightwalk.core.los.progress import Progress
from sightwalk.core.storage import check_writable
from sightwalk.core.system.child import become_background_child


@dataclass(frozen=True)
class Finished:
    path: Path
    card: ModelCard
    evaluation: Evaluation | Unscored
    figures: tuple[Figure, ...]  # the training curves, the ROC and the confusion matrix


@dataclass(frozen=True)
class Failed:
    message: str
    trace: str = ""  # of an error that was not foreseen


Event = Progress | Finished | Failed


class TrainingJob:
    """The child only computes. The model is written here, so a cancelled job leaves no file."""

    def __init__(self, process: BaseProcess, events: Connection) -> None:
        self._process = process
        self._events = events

    @classmethod
    def start(
        cls,
        paths: Path | str | Iterable[Path | str],
        output: Path | str,
        options: TrainingOptions = DEFAULT_OPTIONS,
        *,
        rival: Path | str | None = None,
        start_from: Path | str | None = None,
    ) -> "TrainingJob":
        check_writable(output := Path(output))
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        given = (paths,) if isinstance(paths, str | Path) else tuple(paths)
        order = _Order(given, output, options, rival, start_from)
        process = context.Process(target=_work, args=(order, sender), name="training", daemon=True)
        process.start()
        sender.close()
        return cls(process, receiver)

    @property
    def running(self) -> bool:
        """True until `poll` has given Finished or Failed, or the job is cancelled."""
        return not self._events.closed

    def poll(self) -> list[Event]:
        """Give what has happened since the last call, without waiting."""
        events: list[Event] = []
        while self.running and self._events.poll():
            events.append(self._receive())
            if not isinstance(events[-1], Progress):
                self.cancel()
        return events

    def cancel(self) -> None:
        if self.running:
            self._events.close()
            self._process.kill()
            self._process.join()

    def _receive(self) -> Event:
        try:
            event: Progress | Failed | tuple[Finished, Weights] = self._events.recv()
        except (EOFError, OSError):
            return Failed("Training was stopped from outside. Free some memory, and try again.")
        if isinstance(event, Failed) and event.trace:
            logging.getLogger(__name__).error("Training failed\n%s", event.trace)
        if not isinstance(event, tuple):
            return event
        finished, weights = event
        try:
            write_model(finished.path, finished.card, weights)
        except (SightwalkError, OSError) as error:
            return Failed(explain(error))
        return finished


@dataclass(frozen=True)
class _Order:
    paths: tuple[Path | str, ...]
    output: Path
    options: TrainingOptions
    rival: Path | str | None
    start_from: Path | str | None


def _work(order: _Order, events: Connection) -> None:
    become_background_child()
    try:
        events.send(Progress("Starting", 0.0))
        events.send(_train(order, events))
    except (SightwalkError, OSError) as error:
        events.send(Failed(explain(error)))
    except Exception as error:
        summary = f"Training failed unexpectedly ({type(error).__name__}). The log has the details."
        events.send(Failed(summary, traceback.format_exc()))


def _train(order: _Order, events: Connection) -> tuple[Finished, Weights]:
    from sightwalk.core.walks.opening import open_walks

    walks = open_walks(order.paths)  # may refuse before torch has loaded

    from sightwalk.core.los.model import load_model
    from sightwalk.core.los.training import train

    rival, start_from = (load_model(p) if p else None for p in (order.rival, order.start_from))
    trained = train(walks, order.options, rival=rival, start_from=start_from, report=events.send)
    figures = (*trained.curves, *trained.evaluation.figures())
    finished = Finished(order.output, trained.model.card, trained.evaluation, figures)
    return finished, trained.model.weights()
