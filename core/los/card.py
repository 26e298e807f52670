"""What a model says about itself, and the file that holds it. Nothing here needs torch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError, MismatchError
from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.los.data.training_range import TrainingRange
from sightwalk.core.los.data.windows import MAX_WINDOW_PACKETS, WindowRule
from sightwalk.core.los.evaluation.metrics import Scores
from sightwalk.core.los.options import ARCHITECTURES
from sightwalk.core.measurements import Layout
from sightwalk.core.measurements.cleaning import ToneLayout
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.wording import count
from sightwalk.resources import resource

STARTER_PATH = resource("starter.model")
MODELS_FOLDER = "models"  # in a campaign
# Judgements, which bound the memory that a model file can ask for.
MAX_TONES = 512
MAX_LAYOUTS = 32
_NAMED_LAYOUTS = 2
MODEL_FORMAT = BundleFormat("model", version=1)

Weights = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class TrainedWalk:
    name: str
    site: str
    fingerprint: str
    simulated: bool
    digests: tuple[str, ...] = ()  # of a sample of the packets that were trained on
    radio: str = ""  # its `Radio.name`, where the walk gave one


@dataclass(frozen=True)
class ModelCard:
    architecture: str
    rule: WindowRule
    layouts: tuple[ToneLayout, ...]  # that it was trained on
    threshold: float  # the logit from which a window is LOS
    confidence_scale: float  # the chance of LOS is sigmoid(scale * (logit - threshold))
    rssi_threshold_dbm: float | None  # of the baseline, where the same walks had RSSI
    familiar: TrainingRange  # the fields' names are the file's keys, so they cannot change
    walks: tuple[TrainedWalk, ...]  # with those of any model that it started from
    created_utc: datetime
    seed: int
    scores: Scores | None = None  # on data kept out of training
    baseline: Scores | None = None  # the RSSI threshold's, on the same data
    split: str = ""  # how that data was kept out
    summed_rssi: bool = False  # its RSSI figures are of the antennas together, not of their mean

    @property
    def simulated(self) -> bool:
        """Whether it has seen no real radio."""
        return all(walk.simulated for walk in self.walks)

    @property
    def radios(self) -> tuple[str, ...]:
        """The real radios that it was trained on, as far as its walks named them."""
        return tuple(dict.fromkeys(w.radio for w in self.walks if w.radio and not w.simulated))

    @property
    def trained_on(self) -> str:
        if self.simulated:
            return "simulation only"
        walks, radios = count(len(self.walks), "walk"), " and ".join(map(title_of, self.radios))
        return f"{walks} from {radios}" if radios else walks

    def is_new(self, radio: str) -> bool:
        """Say whether it is known to have been trained on other radios alone."""
        return bool(radio and self.radios) and radio not in self.radios

    def new_radio_warning(self, radio: str) -> str:
        return (
            f"It is from {title_of(radio)}, and the model was trained on {self.trained_on}. "
            "Radios differ in their filters and levels, so train on walks from this one."
        )

    @property
    def summary(self) -> str:
        held_out = f"; held out {self.scores}" if self.scores else ""
        window = f"{self.rule.packets} packets at {self.rule.rate_hz:g}/s"
        return f"{self.architecture}, {window}, trained on {self.trained_on}{held_out}"

    def mismatch(self, layout: Layout, subject: str) -> MismatchError:
        known = " and ".join(str(Layout(tones)) for tones in self.layouts[:_NAMED_LAYOUTS])
        others = " among others," if len(self.layouts) > _NAMED_LAYOUTS else ""
        return MismatchError(
            f"The model was trained on {known},{others} and {subject} has {layout}. "
            "Choose or train a model that fits it."
        )


def model_path(name: Path | str) -> Path:
    """Take a file, or the word for the model that is shipped."""
    return STARTER_PATH if name == "starter" and not Path(name).exists() else Path(name)


def model_of(campaign: Campaign) -> Path:
    return campaign.folder / campaign.plan.model if campaign.plan.model else STARTER_PATH


def write_model(
    path: Path, card: ModelCard, weights: Weights, *, force: bool = False, **beside_card: object
) -> None:
    """`beside_card` is JSON that no output depends on, such as the model's figures."""
    details = asdict(card) | {"created_utc": card.created_utc.isoformat()}
    MODEL_FORMAT.write(path, weights, details | beside_card, force=force)


def read_card(path: Path | str) -> ModelCard:
    return read_model(Path(path))[0]


def read_model(path: Path) -> tuple[ModelCard, Weights]:
    weights, details = MODEL_FORMAT.read(path)
    try:
        card = _parse(details)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise damaged(path) from None
    if card.architecture not in ARCHITECTURES:
        raise FormatError(f"{path} holds a network that this Sightwalk lacks. Upgrade to use it.")
    sound = all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values())
    if not (sound and _is_sensible(card)):
        raise damaged(path)
    return card, weights


def damaged(path: Path) -> FormatError:
    return FormatError(f"The model {path} is damaged. Copy it again, or train a new one.")


def _parse(details: Mapping[str, Any]) -> ModelCard:
    rssi_threshold_dbm = details["rssi_threshold_dbm"]
    return ModelCard(
        architecture=str(details["architecture"]),
        rule=WindowRule(int(details["rule"]["packets"]), _number(details["rule"]["rate_hz"])),
        layouts=tuple(tuple(map(int, layout)) for layout in details["layouts"]),
        threshold=_number(details["threshold"]),
        confidence_scale=_number(details["confidence_scale"]),
        rssi_threshold_dbm=None if rssi_threshold_dbm is None else _number(rssi_threshold_dbm),
        familiar=TrainingRange(**_numbers(details["familiar"])),
        walks=tuple(map(_parse_walk, details["walks"])),
        created_utc=datetime.fromisoformat(details["created_utc"]),
        seed=int(details["seed"]),
        scores=_parse_scores(details["scores"]),
        baseline=_parse_scores(details["baseline"]),
        split=str(details["split"]),
        # A card that does not say took the sum over its walks' antennas. The starter has no walks.
        summed_rssi=bool(details.get("summed_rssi", details["walks"])),
    )


def _parse_walk(details: Any) -> TrainedWalk:
    name, site, fingerprint = (str(details[key]) for key in ("name", "site", "fingerprint"))
    digests = tuple(f"{int(digest, 16) % 2**64:016x}" for digest in details.get("digests", ()))
    radio = str(details.get("radio", ""))
    return TrainedWalk(name, site, fingerprint, bool(details["simulated"]), digests, radio)


def _parse_scores(details: Mapping[str, Any] | None) -> Scores | None:
    if details is None:
        return None
    shares = dict(details)
    windows, (low, high) = int(shares.pop("windows")), map(_number, shares.pop("interval"))
    return Scores(windows=windows, interval=(low, high), **_numbers(shares))


def _numbers(values: Any) -> dict[str, float]:
    return {name: _number(value) for name, value in dict(values).items()}


def _number(value: Any) -> float:
    if not isfinite(value):
        raise ValueError(value)
    return float(value)


def _is_sensible(card: ModelCard) -> bool:
    """Bound everything that decides how much memory or time the model takes."""
    return (
        1 <= card.rule.packets <= MAX_WINDOW_PACKETS
        and 0.1 <= card.rule.rate_hz <= 10_000
        and card.confidence_scale > 0
        and 1 <= len(card.layouts) <= MAX_LAYOUTS
        and all(1 <= len(layout) <= MAX_TONES for layout in card.layouts)
        and all(abs(number) < 2**15 for layout in card.layouts for number in layout)
    )


def title_of(radio: str) -> str:
    from sightwalk.core.radios.registry import radio_title  # the window starts with no radio

    return radio_title(radio)
