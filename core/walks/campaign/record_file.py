"""The file of a campaign's track record: what each model said of each walk. It holds no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError
from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.measurements import Identity, Stream
from sightwalk.core.walks.paths import RECORD_FILE

_FORMAT = BundleFormat("track record", version=1)


class RadioKind(NamedTuple):
    """What a record is of. A simulation is never the radio that it imitates."""

    name: str = ""  # its `Radio.name`
    simulated: bool = False
    tones: int = 0  # which is all that tells radios with no name apart

    @classmethod
    def of(cls, name: str, simulated: bool, tones: int) -> "RadioKind":
        return cls(name, simulated, 0 if name else tones)


@dataclass(frozen=True)
class ModelTag:
    """Enough of a model to know it, and those that descend from it, once its file has gone."""

    id: str
    architecture: str
    window: int
    created_utc: str  # in ISO 8601
    walks: int  # that it was trained on
    sample: tuple[str, ...]  # of their fingerprints


@dataclass(frozen=True, eq=False)
class ScoredWalk:
    """It has no windows if the model had seen the walk, or could not read it."""

    identity: Identity
    model: ModelTag
    radio: RadioKind
    transmitter: int  # whose packets were scored, or 0
    windows: NDArray[np.float32]  # [window, (start_s, end_s, margin)]


def read_scored_walks(folder: Path) -> list[ScoredWalk]:
    """Give them in the order in which they were scored."""
    if not (path := folder / RECORD_FILE).exists():
        return []
    try:
        arrays, details = _FORMAT.read(path)
        return _parsed(arrays["windows"], details)
    except (FormatError, KeyError, TypeError, ValueError, OverflowError, AttributeError):
        raise FormatError(
            f"The track record {path} is damaged, or from a newer Sightwalk. "
            "Upgrade, or delete it to begin a new record."
        ) from None


def write_scored_walks(folder: Path, walks: Sequence[ScoredWalk]) -> None:
    details = {
        "models": [asdict(model) for model in dict.fromkeys(walk.model for walk in walks)],
        "walks": [
            {
                "id": walk.identity.id,
                "fingerprints": dict(walk.identity.fingerprints),
                "model": walk.model.id,
                "radio": walk.radio._asdict(),
                "transmitter": walk.transmitter,
                "windows": len(walk.windows),
            }
            for walk in walks
        ],
    }
    windows = np.concatenate([np.empty((0, 3), np.float32), *(walk.windows for walk in walks)])
    _FORMAT.write(folder / RECORD_FILE, {"windows": windows}, details, force=True)


def _parsed(windows: NDArray[Any], details: Mapping[str, Any]) -> list[ScoredWalk]:
    models = {model.id: model for model in map(_parsed_model, details["models"])}
    counts = np.array([walk["windows"] for walk in details["walks"]], np.intp)
    if windows.shape != (counts.sum(), 3) or (counts < 0).any() or not np.isfinite(windows).all():
        raise ValueError
    parts = np.split(windows.astype(np.float32), counts.cumsum())
    return [
        ScoredWalk(
            Identity(str(walk["id"]), {Stream(k): str(v) for k, v in walk["fingerprints"].items()}),
            models[walk["model"]],
            _parsed_radio(walk["radio"]),
            int(walk["transmitter"]),
            own,
        )
        for walk, own in zip(details["walks"], parts, strict=False)
    ]


def _parsed_model(details: Mapping[str, Any]) -> ModelTag:
    id_, architecture, created = (str(details[k]) for k in ("id", "architecture", "created_utc"))
    walks, sample = int(details["walks"]), tuple(map(str, details["sample"]))
    return ModelTag(id_, architecture, int(details["window"]), created, walks, sample)


def _parsed_radio(details: Mapping[str, Any]) -> RadioKind:
    return RadioKind(str(details["name"]), bool(details["simulated"]), int(details["tones"]))
