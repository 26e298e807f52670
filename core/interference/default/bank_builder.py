"""Fits a library to one sweep range: its templates, its floor, and what cannot be resampled."""

from dataclasses import replace
from math import inf

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.default.components import (
    WIFI_LEVEL_PENALTY,
    Component,
    ComponentBank,
    Role,
    standard_templates,
    unknown_shapes,
    wifi_component,
    wifi_components,
)
from sightwalk.core.interference.default.mixture import HitMixture
from sightwalk.core.interference.default.presence import PresenceTest
from sightwalk.core.interference.default.template import Template, drifted, resampled
from sightwalk.core.interference.hits import Hits, NoiseFloor, ReferenceHits, bins_per_cell
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import (
    MHZ,
    STANDARDS,
    WIFI,
    Signature,
    channels_near,
    describe_range,
    once_per_range,
    step_hz,
)
from sightwalk.core.measurements import Sweeps

LEARNED_RIGIDITY = 15.0  # its activity is that of its reference, give or take a quarter
RESAMPLED_RIGIDITY = 3.0  # another analyzer dwells on a bin for another time
GENERIC_RIGIDITY = 0.5
GENERIC_MARGIN = 3.0  # in nats
GENERIC_MAX_ACTIVITY = 5.0  # times its standard's typical duty
BUSY_HITS = 30  # that show a Wi-Fi channel to be in use
MAX_GENERIC_CELL_HZ = 2.5 * MHZ


class BankBuilder:
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        self.frequency_hz = frequency_hz
        self._spurs = once_per_range(library.spur_db)
        self.spur_db = self._spurs(frequency_hz)
        self.left_out: dict[str, str] = {}  # by name, each with the reason in plain words
        self.seen: set[str] = set()  # the Wi-Fi channels of the background
        self._normal = [s for recording in library.backgrounds for s in self._background(recording)]
        learned = [signature for signature in library.signatures if not signature.generic]
        self._references = {
            s.name: ReferenceHits.of(s, self._spurs(s.sweeps.frequency_hz)) for s in learned
        }
        self.channels: dict[str, str] = {}  # of the learned devices that proved to be Wi-Fi
        self._claims = {signature.standard: -inf for signature in library.signatures}
        self.devices: list[Component] = []
        for signature in library.signatures:
            try:
                make = self._generic if signature.generic else self._learned
                self.devices.append(replace(make(signature), name=signature.name))
            except MismatchError as refusal:
                self.left_out[signature.name] = f"{signature.name} {refusal}"

    def bank(self) -> ComponentBank:
        """Gather the devices, then all else that may be on the air."""
        wifi = [
            replace(component, span_dbm=(-inf, self._claims.get(component.name, inf)))
            for component in wifi_components(self.frequency_hz, self.seen)
            if self._claims.get(component.name) != -inf
        ]
        cells = len(self.devices[0].templates[0].rates)
        return ComponentBank([*self.devices, *wifi, *self._normal, *unknown_shapes(cells)])

    def _learned(self, signature: Signature) -> Component:
        reference = self._references[signature.name]
        if reference.counts.sum() < 3:
            raise MismatchError("shows nothing that the background lacks. Learn it again, closer.")
        template = self._resampled(Template.learn(reference.hits, reference.own), signature.sweeps)
        if key := reference.wifi_channel():
            self.channels[signature.name] = key
            if self.seen.isdisjoint(channels_near(key, 10)):
                others = [one for one in self._references.values() if one is not reference]
                return self._claim(key, others)
        rigidity = LEARNED_RIGIDITY if self._is_own_range(signature.sweeps) else RESAMPLED_RIGIDITY
        forms = [template, *drifted(template, self.frequency_hz)]
        return Component("", Role.DEVICE, forms, rigidity=rigidity)

    def _claim(self, key: str, others: list[ReferenceHits]) -> Component:
        """Give a Wi-Fi device its channel, above the faint traffic in the other references.

        Its traffic may rise and fall, and the standard knows its shape better than 30 s do.
        """
        ambient_wifi_dbm = min((other.ambient_wifi_dbm(key) for other in others), default=-inf)
        for near in channels_near(key, 5):  # a few bursts cannot tell a channel from the next
            self._claims.setdefault(near, ambient_wifi_dbm)
        component = wifi_component(key, self.frequency_hz, usual=True, named=True)
        cheaper = 0.8 * WIFI_LEVEL_PENALTY  # than the channel's generic signature, if there is one
        return replace(component, level_penalty=cheaper, span_dbm=(ambient_wifi_dbm, inf))

    def _generic(self, signature: Signature) -> Component:
        key = signature.standard
        if not STANDARDS[key].fits(self.frequency_hz):
            raise MismatchError(
                f"lies outside this sweep of {describe_range(self.frequency_hz)}. "
                "Sweep the 2.4 GHz band, or learn the devices of this one."
            )
        cell_hz = step_hz(self.frequency_hz) * bins_per_cell(len(self.frequency_hz))
        if cell_hz > MAX_GENERIC_CELL_HZ:
            raise MismatchError("needs finer bins than this sweep has. Narrow the range.")
        if key in WIFI:
            usual = WIFI[key].usual or key in self.seen
            component = wifi_component(key, self.frequency_hz, usual=usual, named=True)
            return replace(component, margin_nats=GENERIC_MARGIN)
        templates = standard_templates(key, self.frequency_hz)
        component = Component(
            "", Role.DEVICE, templates, rigidity=GENERIC_RIGIDITY, margin_nats=GENERIC_MARGIN
        )
        return replace(component, max_activity=GENERIC_MAX_ACTIVITY)

    def _background(self, recording: Signature) -> list[Component]:
        """Note a background's Wi-Fi channels, and make a component of whatever else it holds."""
        sweeps = recording.sweeps
        own_range = self._is_own_range(sweeps)
        spur_db = self.spur_db if own_range else np.zeros(len(sweeps.frequency_hz))
        hits = Hits.of(sweeps, NoiseFloor.under(sweeps, spur_db))
        bank = ComponentBank(
            [*wifi_components(sweeps.frequency_hz, set()), *unknown_shapes(len(hits.counts))]
        )
        mixture = HitMixture(bank, hits)
        presence = PresenceTest(mixture, inf).presence()
        made = mixture.made(presence.weights)
        self.seen |= {
            bank.components[n].name for n in bank.having(Role.BACKGROUND) if made[n] > BUSY_HITS
        }
        if not presence.unknown:
            return []
        other = mixture.rates(presence.weights * bank.mask(bank.having(Role.UNKNOWN)))
        other /= mixture.rates(presence.weights) + mixture.stray
        try:
            template = self._resampled(Template.learn(hits, other), sweeps)
        except MismatchError:
            return []
        return [
            Component(recording.name, Role.BACKGROUND, [template], level_penalty=WIFI_LEVEL_PENALTY)
        ]

    def _is_own_range(self, sweeps: Sweeps) -> bool:
        return np.array_equal(sweeps.frequency_hz, self.frequency_hz)

    def _resampled(self, template: Template, reference: Sweeps) -> Template:
        if self._is_own_range(reference):
            return template
        return resampled(template, reference.frequency_hz, self.frequency_hz)
