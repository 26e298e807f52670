"""Fits a library to one sweep range: its templates, its floor, and what cannot be carried."""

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
    strangers,
    wifi_component,
    wifi_components,
)
from sightwalk.core.interference.default.mixture import HitMixture
from sightwalk.core.interference.default.presence import PresenceTest
from sightwalk.core.interference.default.template import Template, cell_hz, drifted, resampled
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signatures.hits import Floor, Hits
from sightwalk.core.interference.signatures.reference import ReferenceHits, shared_ambient_wifi_dbm
from sightwalk.core.interference.signatures.signature import MHZ, Signature, describe_range
from sightwalk.core.interference.signatures.standards import STANDARDS, WIFI, channels_near
from sightwalk.core.measurements import Sweeps

LEARNED_RIGIDITY = 15.0  # its activity is that of its lesson, give or take a quarter
CARRIED_RIGIDITY = 3.0  # another analyzer dwells on a bin for another time
GENERIC_RIGIDITY = 0.5
GENERIC_DOUBT = 3.0
GENERIC_BUSIEST = 5.0  # times its standard's typical duty
BUSY_HITS = 30  # that show a Wi-Fi channel to be in use
MAX_GENERIC_CELL_HZ = 2.5 * MHZ


class BankBuilder:
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        self.frequency_hz = frequency_hz
        self._library = library
        self._reliefs: dict[bytes, NDArray[np.float64]] = {}
        self.relief_db = self._relief(frequency_hz)
        self.left_out: dict[str, str] = {}  # by name, each with the reason in plain words
        self.seen: set[str] = set()  # the Wi-Fi channels of the background
        self._normal = [s for recording in library.backgrounds for s in self._sort(recording)]
        learned = [signature for signature in library.signatures if not signature.generic]
        self._lessons = {
            s.name: ReferenceHits.of(s, self._relief(s.lesson.frequency_hz)) for s in learned
        }
        self.channels: dict[str, str] = {}  # of the learned devices that proved to be Wi-Fi
        self._claims = {signature.standard: -inf for signature in library.signatures}
        self.devices: list[Component] = []
        for signature in library.signatures:
            try:
                source = self._generic(signature) if signature.generic else self._learned(signature)
                self.devices.append(replace(source, name=signature.name))
            except MismatchError as refusal:
                self.left_out[signature.name] = f"{signature.name} {refusal}"

    def bank(self) -> ComponentBank:
        """Gather the devices, then all else that may be on the air."""
        wifi = [
            replace(source, span_dbm=(-inf, self._claims.get(source.name, inf)))
            for source in wifi_components(self.frequency_hz, self.seen)
            if self._claims.get(source.name) != -inf
        ]
        cells = len(self.devices[0].templates[0].rates)
        return ComponentBank([*self.devices, *wifi, *self._normal, *strangers(cells)])

    def _learned(self, signature: Signature) -> Component:
        lesson = self._lessons[signature.name]
        if lesson.counts.sum() < 3:
            raise MismatchError("shows nothing that the background lacks. Learn it again, closer.")
        template = self._carried(Template.learn(lesson.hits, lesson.own), signature.lesson)
        if key := lesson.wifi_channel():
            self.channels[signature.name] = key
            if self.seen.isdisjoint(channels_near(key, 10)):
                return self._claim(
                    key, [one for one in self._lessons.values() if one is not lesson]
                )
        rigidity = LEARNED_RIGIDITY if self._is_own_range(signature.lesson) else CARRIED_RIGIDITY
        forms = [template, *drifted(template, self.frequency_hz)]
        return Component("", Role.DEVICE, forms, rigidity=rigidity)

    def _claim(self, key: str, others: list[ReferenceHits]) -> Component:
        """Give a Wi-Fi device its channel, above the faint traffic that other lessons heard there.

        Its traffic may rise and fall, and the standard knows its shape better than a lesson does.
        """
        murmur_dbm = shared_ambient_wifi_dbm(others, key)
        for near in channels_near(key, 5):  # a few bursts cannot tell a channel from the next
            self._claims.setdefault(near, murmur_dbm)
        source = wifi_component(key, self.frequency_hz, usual=True, named=True)
        cheaper = (
            0.8 * WIFI_LEVEL_PENALTY
        )  # than the generic signature of the channel, if there is one
        return replace(source, level_price=cheaper, span_dbm=(murmur_dbm, inf))

    def _generic(self, signature: Signature) -> Component:
        key = signature.standard
        if not STANDARDS[key].fits(self.frequency_hz):
            raise MismatchError(
                f"lies outside this sweep of {describe_range(self.frequency_hz)}. "
                "Sweep the 2.4 GHz band, or learn the devices of this one."
            )
        if cell_hz(self.frequency_hz) > MAX_GENERIC_CELL_HZ:
            raise MismatchError("needs finer bins than this sweep has. Narrow the range.")
        if key in WIFI:
            usual = WIFI[key].usual or key in self.seen
            source = wifi_component(key, self.frequency_hz, usual=usual, named=True)
            return replace(source, doubt=GENERIC_DOUBT)
        templates = standard_templates(key, self.frequency_hz)
        source = Component(
            "", Role.DEVICE, templates, rigidity=GENERIC_RIGIDITY, doubt=GENERIC_DOUBT
        )
        return replace(source, busiest=GENERIC_BUSIEST)

    def _sort(self, recording: Signature) -> list[Component]:
        """Note a background's Wi-Fi channels, and make a source of whatever else it holds."""
        sweeps = recording.lesson
        own_range = self._is_own_range(sweeps)
        relief_db = self.relief_db if own_range else np.zeros(len(sweeps.frequency_hz))
        hits = Hits.of(sweeps, Floor.under(sweeps, relief_db))
        bank = ComponentBank(
            [*wifi_components(sweeps.frequency_hz, set()), *strangers(len(hits.counts))]
        )
        mixture = HitMixture(bank, hits)
        verdict = PresenceTest(mixture, inf).verdict()
        made = mixture.made(verdict.weights)
        self.seen |= {
            bank.sources[n].name for n in bank.having(Role.BACKGROUND) if made[n] > BUSY_HITS
        }
        if not verdict.unknown:
            return []
        other = mixture.rates(verdict.weights * bank.mask(bank.having(Role.UNKNOWN)))
        other /= mixture.rates(verdict.weights) + mixture.stray
        try:
            template = self._carried(Template.learn(hits, other), sweeps)
        except MismatchError:
            return []
        return [
            Component(recording.name, Role.BACKGROUND, [template], level_price=WIFI_LEVEL_PENALTY)
        ]

    def _is_own_range(self, sweeps: Sweeps) -> bool:
        return np.array_equal(sweeps.frequency_hz, self.frequency_hz)

    def _carried(self, template: Template, lesson: Sweeps) -> Template:
        if self._is_own_range(lesson):
            return template
        return resampled(template, lesson.frequency_hz, self.frequency_hz)

    def _relief(self, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        key = frequency_hz.tobytes()
        if key not in self._reliefs:
            self._reliefs[key] = self._library.relief_db(frequency_hz)
        return self._reliefs[key]
