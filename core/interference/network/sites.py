"""Simulates a site to train on: an analyzer, Wi-Fi, a library, and windows with their truth.

The ranges here are judgements. Each is meant to be wider than what the field brings.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sightwalk.core.interference.network.features import Floats
from sightwalk.core.interference.network.transmitters import (
    Transmitter,
    are_alike,
    invent_device,
    invent_twin,
    invent_wifi,
    log_uniform,
)

DEVICES, WINDOWS = 10, 32
DEVICES_ON = (0.12, 0.46, 0.26, 0.12, 0.04)  # how often a window holds none, one, two, ...
WIFI_LAYERS = 6  # transmitters on each site that are light, and as many again that are busy
STEPS_PER_BIN = 4  # in the table of a transmitter's shape
ECHOES = 5
NEPERS = np.float32(np.log(10) / 10)  # in one dB of power


def _linear(level_db: Floats | float) -> Floats:
    return np.asarray(np.exp(NEPERS * level_db), np.float32)


class InventedAnalyzer:
    """An invented analyzer on one range. Powers are in units of its usual floor."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.bins_per_cell = int(rng.choice([1, 2, 3, 4, 10], p=[0.87, 0.03, 0.05, 0.03, 0.02]))
        cells, self.cell_mhz, start_mhz, self.scale = 112, 85 / 112, 2400.0, 1.0
        if rng.random() < 0.25:  # another sweep of much the same band
            cells = int(rng.choice([96, 136, 160]))
            self.cell_mhz, start_mhz = rng.uniform(65, 110) / cells, rng.uniform(2385, 2405)
        elif rng.random() < 0.25:  # any band and span
            cells = int(rng.choice([12, 32, 64, 112, 160]))
            self.cell_mhz = log_uniform(rng, 0.05, 6)
            start_mhz = rng.uniform(2400, 2480) - cells * self.cell_mhz / 2
            if rng.random() < 0.5:
                self.scale = self.cell_mhz * log_uniform(rng, 0.7, 3)
        self.step_mhz = self.cell_mhz / self.bins_per_cell
        self.mhz = start_mhz + self.step_mhz * np.arange(cells * self.bins_per_cell)
        self.rbw_mhz = self.step_mhz * log_uniform(rng, 0.6, 1.6)
        self.sweep_s = 0.188 if rng.random() < 0.3 else log_uniform(rng, 0.05, 1)
        # A Wi-Fi card's spectral scan is single FFTs, of one channel at a time at its own gain.
        self.is_card = rng.random() < 0.08
        self.noise_db = rng.uniform(1, 2) if rng.random() < 0.7 else rng.uniform(0.2, 5)
        self.spur_db = self._spurs(under=4)

    def receive(self, transmitter: Transmitter, sweeps: int, walking: bool = False) -> Floats:
        """Give a transmitter's power [sweep, bin], about 1 at the top of its bursts."""
        rng, bins = self.rng, len(self.mhz)
        burst = self._bursts(transmitter.burst_bins, sweeps * bins).reshape(sweeps, bins)
        count = int(burst[-1, -1]) + 1
        steps = STEPS_PER_BIN / self.step_mhz
        channels = ((transmitter.channels_mhz - self.mhz[0]) * steps).astype(np.float32)
        tuning = channels[rng.integers(len(channels), size=count if len(channels) > 1 else 1)]
        if transmitter.wander_mhz:
            tuning = tuning + np.float32(transmitter.wander_mhz * steps) * self._normal(count)
        tuning = tuning[burst] if len(tuning) > 1 else tuning
        if transmitter.mains_hz:
            time_s = np.arange(burst.size, dtype=np.float32).reshape(burst.shape) * (
                self.sweep_s / bins
            )
            turn = time_s * float(transmitter.mains_hz) + rng.random()
            turn = (turn - np.floor(turn)) / transmitter.duty
            tuning = tuning + np.float32(transmitter.chirp_mhz * steps) * (turn - 0.5)
            gain = (turn < 1).astype(np.float32)
        else:
            gain = (rng.random(count, np.float32) < transmitter.duty).astype(np.float32)[burst]
        if transmitter.spread_db:
            gain *= _linear(float(transmitter.spread_db) * self._normal(count))[burst]
        offsets = np.arange(STEPS_PER_BIN * bins, dtype=np.float32)
        shape = _linear(transmitter.shape_db(offsets / np.float32(steps), self.rbw_mhz))
        apart = np.abs(offsets[::STEPS_PER_BIN] - tuning) + 0.5
        gain *= shape.take(apart.astype(np.intp), mode="clip")
        return np.asarray(gain * self._fading(sweeps, walking))

    def read(self, power: Floats, raised_db: NDArray[np.float64] | None = None) -> Floats:
        """Give what it shows of some recordings [recording, sweep, bin]; NaN where missing."""
        rng, (count, sweeps, bins) = self.rng, power.shape
        across = np.linspace(-1, 1, bins, dtype=np.float32)
        noise_db = self.noise_db * self._normal(power.shape)
        # One draw moves the floor and, by less, the signal: seldom do both count in one sample.
        signal = power * _linear(rng.uniform(0.2, 1) * noise_db)
        for n, floor_db in enumerate(np.zeros(count) if raised_db is None else raised_db):
            uneven_db = rng.uniform(1, 5) if floor_db else rng.uniform(0, 0.8)
            wave = np.cos(across * rng.uniform(1, 8) + rng.uniform(0, 7))
            noise_db[n] += uneven_db * (rng.uniform(-1, 1) * across + rng.uniform(0, 0.4) * wave)
            noise_db[n] += uneven_db * rng.uniform(0, 0.4) * self._normal((sweeps, 1))
            noise_db[n] += float(floor_db)
        level_db = np.log(signal + _linear(noise_db)) / NEPERS
        for n in range(count):
            if self.is_card:
                level_db[n] = self._scanned(level_db[n])
            if rng.random() < (0.6 if self.is_card else 0.04):
                first, row = rng.integers(bins), rng.integers(sweeps) * rng.integers(2)
                level_db[n, row:, first : first + rng.integers(bins // 3)] = np.nan
                level_db[n][rng.random((sweeps, bins), np.float32) < rng.uniform(-0.2, 0.2)] = (
                    np.nan
                )
        return np.asarray(np.rint(2 * level_db) / 2, np.float32)

    def _scanned(self, level_db: Floats) -> Floats:
        """Add a card's faults: single FFTs' noise, spurs, and a gain for each channel and look."""
        rng, (sweeps, bins) = self.rng, level_db.shape
        speckle_db = np.log(rng.standard_exponential(level_db.shape, np.float32) + 0.01) / NEPERS
        level_db = np.maximum(level_db, self._spurs(under=6))
        channel = np.cumsum(rng.random(bins) < 4 / bins)
        looks = (sweeps, channel[-1] + 1)
        gain_db = rng.uniform(0, 5) * self._normal(looks) + rng.exponential(
            rng.uniform(0, 10), looks[1]
        )
        gain_db += (rng.random(looks) < rng.uniform(-0.2, 0.2)) * rng.uniform(10, 60)
        # A strong signal turns the gain down, which lifts its channel's floor.
        loudest_db = np.maximum.reduceat(
            level_db.mean(axis=0), np.unique(channel, return_index=True)[1]
        )
        lifted_db = loudest_db[channel - channel[0]] - rng.uniform(20, 50)
        level_db = np.maximum(level_db, lifted_db) + rng.uniform(0.5, 1) * speckle_db
        return np.asarray(level_db + gain_db[:, channel], np.float32)

    def _spurs(self, under: int) -> Floats:
        spur_db = np.zeros(len(self.mhz), np.float32)
        for first in self.rng.integers(len(spur_db), size=self.rng.integers(under)):
            spur_db[first : first + self.rng.choice([1, 1, 2])] = self.rng.uniform(3, 18)
        return spur_db

    def _bursts(self, burst_bins: float, samples: int) -> NDArray[np.intp]:
        """Number the burst that each sample falls in. Bursts are of one length, or of any."""
        if burst_bins == 1 or self.rng.random() < 0.5:
            return (np.arange(samples, dtype=np.float32) / np.float32(burst_bins)).astype(np.intp)
        return np.cumsum(self.rng.random(samples, np.float32) < 1 / burst_bins)

    def _fading(self, sweeps: int, walking: bool) -> Floats:
        """Give the power gain [sweep, bin] of a direct path and some echoes."""
        rng = self.rng
        echo_share = rng.uniform(0, 0.9) ** rng.choice([1, 2])
        turns = log_uniform(rng, 0.05, 2) if walking else log_uniform(rng, 0.001, 0.1)
        over_time = np.arange(sweeps)[:, None] * rng.uniform(-turns, turns, ECHOES) + rng.random(
            ECHOES
        )
        delay_us = rng.exponential(log_uniform(rng, 0.01, 0.08), (ECHOES, 1))
        phases = [
            (2 * np.pi * each).astype(np.float32)
            for each in (over_time, delay_us * (self.mhz - self.mhz[0]))
        ]
        in_time, in_frequency = (np.cos(phase) + 1j * np.sin(phase) for phase in phases)
        field = in_time * (echo_share / ECHOES) ** 0.5 @ in_frequency + (1 - echo_share) ** 0.5
        return np.asarray(field.real**2 + field.imag**2, np.float32)

    def _normal(self, size: int | tuple[int, ...]) -> Floats:
        return self.rng.standard_normal(size, np.float32)


@dataclass(frozen=True, eq=False)
class Windows:
    level_db: Floats  # [window, sweep, bin]
    on: NDArray[np.bool_]  # [window, device]
    owner: NDArray[np.int8]  # [window, sweep, bin]: who sent most of a sample's power, or -1


class Site:
    """What is learned at one site, and then heard there."""

    def __init__(self, rng: Generator) -> None:
        self.rng, self.analyzer = rng, InventedAnalyzer(rng)
        analyzer, most = self.analyzer, 180 // self.analyzer.bins_per_cell
        usual = rng.random() < 0.7
        self._sweeps = min(
            int(rng.integers(48, 58) if usual else log_uniform(rng, 3, 120)), most // 2
        )
        self._reference_sweeps = min(160 if usual else int(log_uniform(rng, 30, 200)), most)
        if analyzer.is_card:
            self._sweeps, self._reference_sweeps = (int(log_uniform(rng, 6, 55)) for _ in range(2))
        self._wifi_burst = 1.0 if rng.random() < 0.35 else log_uniform(rng, 1, 8)
        self._has_wifi = rng.random() < (0.93 if analyzer.scale == 1 else 0.2)
        self.devices = self._invent_devices()
        self.foreign = rng.random(DEVICES) < [0.6 if d.is_wifi else 0.1 for d in self.devices]
        self._wifi = self._invent_traffic()
        self.has_background = rng.random() < (0.3 if analyzer.is_card else 0.8)
        # A neighbour's device, which is always there and is nobody's to name.
        self._neighbour = np.zeros((max(self._sweeps, self._reference_sweeps), 1), np.float32)
        if self.has_background and rng.random() < 0.12:
            neighbour = invent_device(rng, analyzer.mhz[0], analyzer.mhz[-1], analyzer.scale)
            self._neighbour = analyzer.receive(neighbour, len(self._neighbour)) * _linear(
                rng.uniform(8, 30)
            )

    def backgrounds(self) -> Floats:
        """Give a few recordings [recording, sweep, bin] with every device off."""
        count = self.rng.integers(1, 4)
        power = np.array([self._ambient(self._reference_sweeps, 35) for _ in range(count)])
        return self.analyzer.read(power)

    def references(self) -> Floats:
        """Give a reference recording [device, sweep, bin] of each device, mostly among Wi-Fi."""
        rng, sweeps, recordings = self.rng, self._reference_sweeps, []
        quiet_room = rng.random() < 0.35
        for device, foreign in zip(self.devices, self.foreign, strict=True):
            level_db = rng.uniform(42, 65) if rng.random() < 0.75 else rng.uniform(16, 45)
            shown = device.on_another_analyzer(rng) if foreign else device
            power = self.analyzer.receive(shown, sweeps) * _linear(level_db)
            if not quiet_room and not (foreign and rng.random() < 0.7):
                under_db = 15 if device.is_wifi else rng.choice([10, 10, 4, -4])
                power += self._ambient(sweeps, level_db - under_db)
            elif not foreign:
                power += _linear(self.analyzer.spur_db) - 1
            recordings.append(power)
        return self.analyzer.read(np.array(recordings))

    def windows(self) -> Windows:
        rng = self.rng
        power = np.zeros((WINDOWS, self._sweeps, len(self.analyzer.mhz)), np.float32)
        on, owner = np.zeros((WINDOWS, DEVICES), np.bool_), np.full(power.shape, -1, np.int8)
        # The chance of each surprise: a window has none, a few, or most of them at once.
        chances = rng.choice([0, 0.2, 0.85], WINDOWS, p=[0.25, 0.47, 0.28])
        raised_db = (rng.random(WINDOWS) < chances) * rng.uniform(0, 12, WINDOWS)
        for n, chance in enumerate(chances):
            chosen = rng.permutation(DEVICES)[: rng.choice(len(DEVICES_ON), p=DEVICES_ON)]
            parts = [self._in_the_field(self.devices[device], chance) for device in chosen]
            power[n] = sum(
                parts, self._ambient(self._sweeps, 48, rng.random() < chance, in_window=True)
            )
            for device, part in zip(chosen, parts, strict=True):
                owner[n][2 * part > power[n] + 2 * _linear(raised_db[n])] = device
            on[n, chosen] = True
        return Windows(self.analyzer.read(power, raised_db), on, owner)

    def _in_the_field(self, device: Transmitter, chance: float) -> Floats:
        """Give a device's power as it differs from its reference recording."""
        rng, sweeps = self.rng, self._sweeps
        activity, drift, on_and_off, walking, channels = rng.random(5) < chance
        if (activity or device.is_wifi) and device.duty < 1:
            device = replace(device, duty=min(device.duty * log_uniform(rng, 0.25, 2.5), 1))
        # Ovens drift every day; crystals seldom do.
        drifts = 1.3 if drift else 0.8 if device.drift_mhz > self.analyzer.scale else 0.1
        channels_mhz = device.channels_mhz + drifts * device.drift_mhz * rng.normal()
        if channels and len(channels_mhz) > 20 and rng.random() < 0.3:  # it avoids a busy channel
            first = rng.integers(len(channels_mhz))
            channels_mhz = np.delete(channels_mhz, np.s_[first : first + len(channels_mhz) // 4])
        device = replace(device, channels_mhz=channels_mhz)
        if self.analyzer.is_card:
            device = replace(device, skirt_mhz=device.skirt_mhz * log_uniform(rng, 0.6, 1.7))
        level_db = np.full(
            sweeps, rng.uniform(16, 52) if rng.random() < 0.8 else rng.uniform(3, 85)
        )
        if walking:
            level_db += rng.uniform(-14, 14) * np.linspace(-1, 1, sweeps)
            level_db += np.cumsum(rng.normal(0, rng.uniform(0, 6) / sweeps**0.5, sweeps))
        if on_and_off:
            turn = (np.linspace(0, rng.choice([1, 1, 1, 2, 4]), sweeps) + rng.random()) % 1
            level_db[turn > rng.uniform(0.2, 0.8)] = -100
        return self.analyzer.receive(device, sweeps, walking) * _linear(level_db[:, None])

    def _ambient(
        self, sweeps: int, loudest_db: float, busy: bool = False, in_window: bool = False
    ) -> Floats:
        """Give the spurs, the Wi-Fi and any neighbour's device, at one spot."""
        rng = self.rng
        power = np.zeros((sweeps, len(self.analyzer.mhz)), np.float32)
        power += _linear(self.analyzer.spur_db) - 1
        power += self._neighbour[:sweeps] * _linear(rng.uniform(-6, 6))
        light = [0.85] * 3 + [0.12] * (WIFI_LAYERS - 3)
        heard = rng.random(2 * WIFI_LAYERS) < light + [rng.uniform(0.3, 0.9) * busy] * WIFI_LAYERS
        # Nothing tells a Wi-Fi device from other Wi-Fi on its channel, so a window has none there.
        taken_mhz = {d.channels_mhz[0] for d in self.devices if d.is_wifi and in_window}
        for (centre_mhz, layer), is_heard in zip(self._wifi, heard, strict=False):
            if not is_heard or centre_mhz in taken_mhz:
                continue
            first = rng.integers(len(layer) - sweeps + 1)
            level_db = rng.uniform(min(10, loudest_db - 5), loudest_db + 5 * busy)
            power += layer[first : first + sweeps] * _linear(level_db)
        return power

    def _invent_traffic(self) -> list[tuple[float, Floats]]:
        """Give the centres and powers of light Wi-Fi, the usual channels first, then of busy."""
        rng, layers = self.rng, []
        usual_mhz = (
            [2412, 2437, 2462] if rng.random() < 0.85 else [self._channel() for _ in range(3)]
        )
        may_be_wide = not any(device.is_wifi for device in self.devices)
        for n in range(2 * WIFI_LAYERS * self._has_wifi):
            busy, place = divmod(n, WIFI_LAYERS)
            centre_mhz = usual_mhz[place] if place < 3 else self._channel()
            duty = rng.uniform(0.15, 0.6) if busy else log_uniform(rng, 0.01, 0.3)
            wifi = invent_wifi(rng, centre_mhz, duty, self._wifi_burst)
            if place == WIFI_LAYERS - 1 and may_be_wide and rng.random() < 0.3:
                wifi = replace(wifi, width_mhz=rng.choice([36.5, 36.5, 76.5]))
            sweeps = 3 * self._sweeps // 2
            sweeps = sweeps if busy else max(sweeps, self._reference_sweeps)
            layers.append((centre_mhz, self.analyzer.receive(wifi, sweeps)))
        return layers

    def _channel(self) -> float:
        """Draw the centre of a Wi-Fi channel in the sweep, or just beside it."""
        low, high = (self.analyzer.mhz[[0, -1]] - 2412) / 5
        if 70 < 5 * (high - low) < 115:
            return 2412.0 + 5 * int(self.rng.integers(13))
        return 2412.0 + 5 * round(float(self.rng.uniform(low, high)))

    def _invent_devices(self) -> list[Transmitter]:
        """Invent devices that can be told apart, if only just."""
        rng, analyzer = self.rng, self.analyzer
        wifi_share = 0.5 if rng.random() < 0.15 and analyzer.scale == 1 else 0
        devices: list[Transmitter] = []
        uses: list[NDArray[np.float64]] = []
        tries = 0
        while len(devices) < DEVICES:
            tries += 1
            if rng.random() < wifi_share:
                device = invent_wifi(
                    rng, self._channel(), log_uniform(rng, 0.01, 0.4), self._wifi_burst
                )
            elif devices and rng.random() < 0.25 and not devices[-1].is_wifi:
                device = invent_twin(rng, devices[-1], analyzer.scale)
            else:
                device = invent_device(rng, analyzer.mhz[0], analyzer.mhz[-1], analyzer.scale)
            use = device.occupancy(analyzer.mhz, analyzer.cell_mhz / 2)
            alike = (
                device.channels_mhz[0] == other.channels_mhz[0]
                if device.is_wifi and other.is_wifi
                else are_alike(use, other_use)
                for other, other_use in zip(devices, uses, strict=True)
            )
            inside = np.any(
                np.abs(device.channels_mhz - analyzer.mhz.mean()) < np.ptp(analyzer.mhz) / 2
            )
            # A narrow sweep may have no room for so many that differ.
            if inside and (tries > 5 * DEVICES or not any(alike)):
                devices.append(device)
                uses.append(use)
        return devices
