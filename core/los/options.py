"""The networks on offer, and what a user may choose about training one."""

from dataclasses import dataclass

from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.data.windows import MAX_WINDOW_PACKETS

DEFAULT = "sightwalk"
ARCHITECTURES = {
    DEFAULT: "The default CNN-LSTM, made to carry over to other buildings",
    "cnn-lstm": "The published CNN-LSTM",
    "cnn-lstm-amplitude": "The published CNN-LSTM on amplitudes alone",
    "cnn": "The published CNN",
    "lstm": "The published LSTM",
}
GUARD_S = 1.0  # a judgement of how late a press may come
TEST_SHARE = 0.15  # of the walks, as published
MAX_EFFORT = 100
LEAST_LABELLED_S = 5  # under each label, to train on; a judgement


@dataclass(frozen=True)
class TrainingOptions:
    architecture: str = DEFAULT
    window: int = 50  # packets, as published
    seed: int = 0
    guard_s: float = GUARD_S  # left out on each side of a label change: people press late
    effort: float = 1.0  # scales the steps, or the most epochs, of training

    def __post_init__(self) -> None:
        if self.architecture not in ARCHITECTURES:
            raise SightwalkError(
                f"There is no network {self.architecture!r}. Choose {', '.join(ARCHITECTURES)}."
            )
        for name, value, low, high in [
            ("window", self.window, 1, MAX_WINDOW_PACKETS),
            ("seed", self.seed, 0, 2**32 - 1),
            ("guard band", self.guard_s, 0, 60),
            ("effort", self.effort, 1 / MAX_EFFORT, MAX_EFFORT),
        ]:
            if not low <= value <= high:
                raise SightwalkError(f"The {name} cannot be {value}. Give {low} to {high}.")


DEFAULT_OPTIONS = TrainingOptions()
