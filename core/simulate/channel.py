"""A walk through a building, with walls and a body that block the direct path."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.measurements import (
    HT_SUBCARRIERS,
    Label,
    Marks,
    Packets,
    Presses,
    Stream,
    Walk,
    WalkInfo,
)
from sightwalk.core.radios.registry import DEFAULT_RADIO
from sightwalk.core.simulate.card import measure
from sightwalk.core.simulate.multipath import Paths

POWER_AT_1M_DBM = -25.0  # 15 dBm sent, in free space
LOS_EXPONENT = 2.0
_BLOCK_PACKETS = 1024


def simulate_walk(
    seconds: float,
    *,
    seed: int = 0,
    rate_hz: float = 100,
    tones: int = 56,
    rx: int = 3,
    streams: int = 2,
) -> Walk:
    """Simulate a walk, with its true labels and distances. It starts in LOS.

    The route and the blockages are drawn apart, so distance says nothing about the label.
    """
    scene_rng, card_rng = np.random.default_rng(seed).spawn(2)
    route_rng, blockage_rng = scene_rng.spawn(2)
    marks, blockages = _draw_route(route_rng, seconds), _Blockages(blockage_rng, seconds)
    time_s = np.arange(round(seconds * rate_hz)) / rate_hz
    distance_m = marks.distance_at(time_s)
    position_m = np.c_[distance_m, np.zeros(len(time_s))]
    link = Link(time_s, distance_m, position_m, *blockages.loss_db(time_s))
    return Walk(
        seconds,
        link.received(scene_rng, card_rng, tones, rx, streams),
        labels=blockages.presses.labels(seconds),
        presses=blockages.presses,
        marks=marks,
        info=simulated_info(),
    )


def simulated_info() -> WalkInfo:
    instruments = {Stream.CSI.value: {"instrument": "Simulated CSI"}}
    return WalkInfo(simulated=True, radio=DEFAULT_RADIO.name, instruments=instruments)


class Link(NamedTuple):
    """Where the receiver is at each packet, and what lies in the way."""

    time_s: NDArray[np.float64]
    distance_m: NDArray[np.float64]
    position_m: NDArray[np.float64]  # [packet, 2]: away from the transmitter, and sideways
    direct_loss_db: NDArray[np.float64]
    echo_loss_db: NDArray[np.float64]

    def received(
        self,
        room_rng: np.random.Generator,
        card_rng: np.random.Generator,
        tones: int = 56,
        rx: int = 3,
        streams: int = 2,
    ) -> Packets:
        room, subcarriers, parts = _Room(room_rng), HT_SUBCARRIERS[tones], []
        for start in range(0, len(self.time_s), _BLOCK_PACKETS):
            part = Link(*(column[start : start + _BLOCK_PACKETS] for column in self))
            channel = room.paths.response(
                room.strength(part), room.position_m(part), subcarriers, rx, streams
            )
            parts.append(measure(channel, part.time_s, subcarriers, card_rng, first_sequence=start))
        return Packets.join(parts)


class _Blockages:
    """Stretches of time that are clear and blocked by turns."""

    RAMP_S = 0.1  # how long it takes to step behind an edge

    def __init__(self, rng: np.random.Generator, seconds: float) -> None:
        start_s = np.r_[0, rng.uniform(4, 8, int(seconds / 4)).cumsum()]
        start_s = start_s[start_s <= seconds]
        count = len(start_s)
        blocked = np.arange(count) % 2
        self.presses = Presses(start_s, np.where(blocked, Label.NLOS, Label.LOS).astype(np.int8))
        # A body shades the direct path alone. A wall also weakens the echoes behind it.
        echo_loss_db = np.where(rng.random(count) < 0.5, rng.uniform(3, 10, count), 1)
        direct_loss_db = echo_loss_db + rng.uniform(12, 24, count)
        self._losses_db = blocked * direct_loss_db, blocked * echo_loss_db
        self._edges_s = (start_s[:, None] + [-self.RAMP_S / 2, self.RAMP_S / 2]).ravel()[1:]

    def loss_db(self, time_s: NDArray[np.float64]) -> list[NDArray[np.float64]]:
        """Give the loss of the direct path, and that of the echoes."""
        return [np.interp(time_s, self._edges_s, loss.repeat(2)[:-1]) for loss in self._losses_db]


class _Drift:
    """Values of about unit size that wander smoothly, each a sum of three slow sines."""

    def __init__(self, rng: np.random.Generator, values: int, period_s: float) -> None:
        self.rate_hz = rng.uniform(0.3, 1.5, (values, 3)) / period_s
        self.phase_rad = rng.uniform(0, 7, (values, 3))

    def at(self, time_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """Give the values [time, value]."""
        radians = 2 * np.pi * time_s[:, None, None] * self.rate_hz + self.phase_rad
        return np.asarray(np.sin(radians.astype(np.float32)).sum(axis=2) / 1.5**0.5, np.float64)


class _Room:
    def __init__(self, rng: np.random.Generator) -> None:
        self.paths = Paths(rng, decay_s=rng.uniform(40e-9, 70e-9))  # TGn has 50 ns for an office
        self.k_factor_db = rng.uniform(5, 8)  # of the clear direct path over all the echoes
        # Each path is shaded as furniture and doorways come and go.
        self.shading = _Drift(rng, len(self.paths.gain), period_s=10)
        self.sway = _Drift(rng, 2, period_s=2)  # of the hand that carries the receiver

    def position_m(self, link: Link) -> NDArray[np.float64]:
        return np.asarray(link.position_m + self.sway.at(link.time_s) * [0.01, 0.04])

    def strength(self, link: Link) -> NDArray[np.float64]:
        """Give each path's amplitude [time, path], in the root of milliwatts."""
        clear_dbm = POWER_AT_1M_DBM - 10 * LOS_EXPONENT * np.log10(link.distance_m)
        direct_dbm = clear_dbm - 10 * np.log10(1 + 10 ** (-self.k_factor_db / 10))
        shading = self.shading.at(link.time_s)
        level_dbm = (direct_dbm - self.k_factor_db - link.echo_loss_db)[:, None] + 2 * shading
        level_dbm[:, 0] = direct_dbm - link.direct_loss_db + shading[:, 0]
        return np.asarray(10 ** (level_dbm / 20))


def _draw_route(rng: np.random.Generator, seconds: float) -> Marks:
    """Walk to and fro between 1.5 and 25 m, with a pause at each turn."""
    time_s, distance_m = [0.0], [round(rng.uniform(1.5, 20), 1)]
    while time_s[-1] < seconds:
        near, far = rng.uniform(1.5, 4), rng.uniform(12, 25)
        turn_m = round(far if distance_m[-1] < 8 else near, 1)
        arrival_s = time_s[-1] + abs(turn_m - distance_m[-1]) / rng.uniform(0.7, 1.2)
        time_s += [arrival_s, arrival_s + rng.uniform(1, 3)]
        distance_m += [turn_m, turn_m]
    kept_s = np.r_[[t for t in time_s if t < seconds], seconds]
    return Marks(kept_s, np.asarray(np.interp(kept_s, time_s, distance_m)))
