"""Fits a library to one sweep range: its templates, its floor, and what cannot be carried."""

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import MismatchError
from sightwalk.core.interference.carrying import carried, cell_hz
from sightwalk.core.interference.floor import Floor
from sightwalk.core.interference.hits import Hits
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.mixture import Bank, Mixture, Role, Source
from sightwalk.core.interference.presence import Trial
from sightwalk.core.interference.signature import MHZ, Signature, describe_range
from sightwalk.core.interference.standards import STANDARDS, WIFI
from sightwalk.core.interference.strangers import strangers
from sightwalk.core.interference.template import Template, likeness
from sightwalk.core.interference.traffic import LEVEL_PRICE, standard_templates, traffic
from sightwalk.core.measurements import Sweeps

LEARNED_RIGIDITY = 15.0  # its activity is that of its lesson, give or take a quarter
CARRIED_RIGIDITY = 3.0  # another analyzer dwells on a bin for another time
GENERIC_RIGIDITY = 0.3
GENERIC_DOUBT = 4.0
MAX_GENERIC_CELL_HZ = 2.5 * MHZ
WIFI_LIKENESS = 0.8
SEEN_HITS = 40


class Tuning:
    def __init__(self, library: Library, frequency_hz: NDArray[np.float64]) -> None:
        self.frequency_hz = frequency_hz
        self._library = library
        self._reliefs: dict[bytes, NDArray[np.float64]] = {}
        self.relief_db = self._relief(frequency_hz)
        self.left_out: dict[str, str] = {}  # by name, each with the reason in plain words
        self.seen: set[str] = set()  # the Wi-Fi channels of the background
        self.normal = [s for recording in library.backgrounds for s in self._normal(recording)]
        self.devices: list[Source] = []
        for signature in library.signatures:
            try:
                self.devices.append(self._device(signature))
            except MismatchError as refusal:
                self.left_out[signature.name] = f"{signature.name} {refusal}"

    def bank(self) -> Bank:
        """Gather the devices, then all else that may be on the air."""
        taken = {signature.standard for signature in self._library.signatures}
        for device in self.devices:
            taken |= self.channels_like(device) - self.seen
        wifi = [s for s in traffic(self.frequency_hz, self.seen) if s.name not in taken]
        return Bank([*self.devices, *wifi, *self.normal, *strangers(len(self.frequency_hz))])

    def channels_like(self, device: Source) -> set[str]:
        """Name the Wi-Fi channels that a learned device would pass for, as a Wi-Fi device does."""
        template = device.templates[0]
        weights = template.shape / template.shape.sum()
        centre_mhz = weights @ self.frequency_hz / MHZ
        spread_mhz = np.sqrt(weights @ (self.frequency_hz / MHZ - centre_mhz) ** 2)
        if device.doubt or not 3 < spread_mhz < 8 or template.steady:
            return set()
        near = [key for key, wifi in WIFI.items() if abs(wifi.channels_mhz[0] - centre_mhz) < 12]
        forms = [form for key in near for form in standard_templates(key, self.frequency_hz)]
        return set(near) if forms and likeness([template], forms).max() > WIFI_LIKENESS else set()

    def _device(self, signature: Signature) -> Source:
        if signature.generic:
            return self._generic(signature)
        lesson = signature.lesson
        hits = Hits.of(lesson, Floor.under(lesson, self._relief(lesson.frequency_hz)))
        own = hits.own_share(Hits.of(signature.off, hits.floor) if len(signature.off) else None)
        if (hits.counts * own).sum() < 3:
            raise MismatchError("shows nothing that the background lacks. Learn it again, closer.")
        template = self._carried(Template.learn(hits, own), lesson)
        rigidity = LEARNED_RIGIDITY if self._is_own_range(lesson) else CARRIED_RIGIDITY
        return Source(signature.name, Role.DEVICE, [template], rigidity=rigidity)

    def _generic(self, signature: Signature) -> Source:
        key = signature.standard
        if not STANDARDS[key].fits(self.frequency_hz):
            raise MismatchError(
                f"lies outside this sweep of {describe_range(self.frequency_hz)}. "
                "Sweep the 2.4 GHz band, or learn the devices of this one."
            )
        if cell_hz(self.frequency_hz) > MAX_GENERIC_CELL_HZ:
            raise MismatchError("needs finer bins than this sweep has. Narrow the range.")
        templates = standard_templates(key, self.frequency_hz, rippled=key in WIFI)
        doubt = GENERIC_DOUBT
        return Source(signature.name, Role.DEVICE, templates, 0, 0, GENERIC_RIGIDITY, doubt)

    def _normal(self, recording: Signature) -> list[Source]:
        """Note a background's Wi-Fi channels, and make a source of whatever else it holds."""
        sweeps = recording.lesson
        frequency_hz = sweeps.frequency_hz
        relief_db = self.relief_db if self._is_own_range(sweeps) else np.zeros(len(frequency_hz))
        hits = Hits.of(sweeps, Floor.under(sweeps, relief_db))
        bank = Bank([*traffic(frequency_hz, set()), *strangers(len(frequency_hz))])
        mixture = Mixture(bank, hits)
        verdict = Trial(mixture, np.inf).verdict()
        made = mixture.made(verdict.weights)
        channels = bank.having(Role.BACKGROUND)
        self.seen |= {bank.sources[n].name for n in channels if made[n] > SEEN_HITS}
        if not verdict.unknown:
            return []
        other = mixture.rates(verdict.weights * bank.mask(bank.having(Role.UNKNOWN)))
        own = other / (mixture.rates(verdict.weights) + mixture.stray)
        try:
            template = self._carried(Template.learn(hits, own), sweeps)
        except MismatchError:
            return []
        return [Source(recording.name, Role.BACKGROUND, [template], 0, LEVEL_PRICE)]

    def _is_own_range(self, sweeps: Sweeps) -> bool:
        return np.array_equal(sweeps.frequency_hz, self.frequency_hz)

    def _carried(self, template: Template, lesson: Sweeps) -> Template:
        if self._is_own_range(lesson):
            return template
        return carried(template, lesson.frequency_hz, self.frequency_hz)

    def _relief(self, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        key = frequency_hz.tobytes()
        if key not in self._reliefs:
            self._reliefs[key] = self._library.relief_db(frequency_hz)
        return self._reliefs[key]
