"""The job that follows a labelled walk: it tests the model in use, then trains a new one.

Only the child process loads torch.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.los.card import MODEL_FORMAT, MODELS_FOLDER, ModelCard, Weights, write_model
from sightwalk.core.los.comparison import ModelComparison
from sightwalk.core.los.options import LEAST_LABELLED_S
from sightwalk.core.los.record.lineage import tag_of
from sightwalk.core.los.stored_figures import figures_json
from sightwalk.core.system.child import Child, send
from sightwalk.core.walks.catalogue.listing import ListedFile
from sightwalk.core.walks.paths import alternatives

LEARNED_NAME = "Learned in the background.model"


class Basis(NamedTuple):
    """Digests of all that a new model and its comparison depend on. Names and notes are not."""

    walks: frozenset[str] = frozenset()  # each with its labels
    in_use: str = ""

    @classmethod
    def of(cls, entries: Sequence[ListedFile], in_use: ModelCard) -> Self:
        return cls(frozenset(map(_digest, _labelled(entries))), tag_of(in_use).id)

    def only_adds_to(self, earlier: "Basis") -> bool:
        return self.in_use == earlier.in_use and self.walks >= earlier.walks


@dataclass(frozen=True)
class LearnedModel:
    """A campaign has one at most. The next takes its place, unless it has been adopted."""

    path: Path
    comparison: ModelComparison
    basis: Basis


@dataclass(frozen=True)
class WalksScored:
    """The job's first message: the track record is up to date, or has this problem."""

    problem: str = ""


@dataclass(frozen=True)
class UnsavedModel:
    """The job's parent writes the file, so a job that is cancelled leaves nothing."""

    card: ModelCard
    weights: Weights
    figures: list[dict[str, Any]]
    comparison: ModelComparison

    def save(self, folder: Path, basis: Basis) -> LearnedModel:
        (path := learned_path(folder)).parent.mkdir(exist_ok=True)
        learned = asdict(self.comparison), sorted(basis.walks), basis.in_use
        write_model(
            path, self.card, self.weights, force=True, figures=self.figures, learned=learned
        )
        return LearnedModel(path, self.comparison, basis)


class LearningJob(Child[UnsavedModel | None]):
    """Its messages are one `WalksScored`, and then, if it `trains`, `Progress`."""

    def __init__(self, folder: Path, in_use: Path, *, trains: bool) -> None:
        super().__init__("Learning", _learn, folder, in_use, trains)


def learned_path(folder: Path) -> Path:
    return folder / MODELS_FOLDER / LEARNED_NAME


def dated_path(folder: Path) -> Path:
    """Name a model that is to be kept."""
    names = alternatives(f"{datetime.now():%Y-%m-%d %H.%M.%S}")
    paths = (folder / MODELS_FOLDER / f"{name}.model" for name in names)
    return next(path for path in paths if not path.exists())


def read_learned(folder: Path) -> LearnedModel | None:
    """Give none where the file is missing or damaged: it is only ever a few seconds' work."""
    try:
        stored, walks, in_use = MODEL_FORMAT.read(path := learned_path(folder))[1]["learned"]
        basis = Basis(frozenset(map(str, walks)), str(in_use))
        return LearnedModel(path, ModelComparison.from_json(stored), basis)
    except (SightwalkError, OSError, KeyError, TypeError, ValueError, OverflowError):
        return None


def what_is_lacking(entries: Sequence[ListedFile]) -> str:
    """Say why there is nothing to learn from these walks, as far as their listing tells."""
    summaries = [entry.summary for entry in _labelled(entries) if entry.summary]
    seconds = {"LOS": sum(s.los_s for s in summaries), "NLOS": sum(s.nlos_s for s in summaries)}
    scarce = " and ".join(label for label in seconds if seconds[label] <= LEAST_LABELLED_S)
    return f"Nothing to learn from yet. Label some {scarce} in a walk with CSI." if scarce else ""


def _labelled(entries: Sequence[ListedFile]) -> list[ListedFile]:
    return [e for e in entries if e.summary and e.summary.with_csi and e.labels and not e.left_out]


def _digest(entry: ListedFile) -> str:
    """A count stands for the chosen transmitter, whose address a masked model must not betray."""
    recording = sorted(entry.identity.fingerprints.values()), entry.summary and entry.summary.usable
    labels = (each.tobytes() for each in vars(entry.labels).values())
    return hashlib.sha256(b"".join([repr(recording).encode(), *labels])).hexdigest()[:16]


def _learn(folder: Path, in_use: Path, trains: bool) -> UnsavedModel | None:
    from sightwalk.core.los.model import load_model
    from sightwalk.core.los.record.keeping import update_record
    from sightwalk.core.los.training import train

    model = load_model(in_use)
    try:
        update_record(folder, model)
        send(WalksScored())
    except (SightwalkError, OSError) as error:
        send(WalksScored(explain(error)))
    if not trains:
        return None
    new = train(folder, in_use=model, brief=True, on_progress=send)
    assert new.comparison
    figures = figures_json(new.figures())
    return UnsavedModel(new.model.card, new.model.weights(), figures, new.comparison)
