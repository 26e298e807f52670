"""Finds the layers that some walks have, and reads each with the library and the model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sightwalk.core.errors import NotEnoughDataError, SightwalkError
from sightwalk.core.interference.channel_use import covered
from sightwalk.core.interference.detecting import ChosenMethod
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signature import once_per_range
from sightwalk.core.interference.unknowns import Unknown
from sightwalk.core.interference.windows import sweeps_of
from sightwalk.core.los.looks import Looks, StretchVerdict
from sightwalk.core.los.record.standing import CampaignRecord, TrackRecord
from sightwalk.core.maps.layers import (
    LABELS_LAYER,
    LINK_LAYER,
    VERDICT_LAYER,
    Interference,
    Layer,
    LayerKind,
    Surveys,
    WalkReadings,
)
from sightwalk.core.maps.survey import Floats
from sightwalk.core.measurements import Labels, Unit

if TYPE_CHECKING:
    from sightwalk.core.interference.detector import Detector
    from sightwalk.core.los.model import Model

_CLEARER_DB = 10.0  # an unknown that is heard this much louder gets a new signature
_STRETCH_S = 3.0  # between stops, one verdict covers about so long: three metres at a walk


class LayerReader:
    def __init__(
        self,
        library: Library,
        model: "Model | Path | None" = None,
        record: CampaignRecord | None = None,
    ) -> None:
        self.library, self.model, self.record = library, model, record or CampaignRecord()
        self._method = ChosenMethod(library)
        self._unknowns: dict[Layer, Unknown] = {}
        self._detectors: dict[Layer | None, Callable[[Floats], Detector]] = {}

    def layers(self, walks: Sequence[WalkReadings]) -> list[Layer]:
        with_packets = [each for each in walks if each.rssi.packets]
        layers = [LINK_LAYER, LABELS_LAYER] if with_packets else [LABELS_LAYER]
        if with_packets and self.model:
            layers.append(VERDICT_LAYER)
        layers += self.interferers(walks)
        layers += [Layer.of_transmitter(at) for each in with_packets for at in each.rssi.others()]
        ranges = (each.walk.sweeps.frequency_hz for each in walks if len(each.walk.sweeps))
        layers += [Layer.of_channel(channel) for hz in ranges for channel in covered(hz)]
        return list(dict.fromkeys(layers))

    def interferers(self, walks: Sequence[WalkReadings]) -> list[Layer]:
        """List the devices that were heard, then the unknowns, each once for all the walks."""
        found = [self._interference(each) for each in walks]
        heard = {name for each in found for name in each.devices}
        own_first = sorted(self.library.signatures, key=lambda signature: signature.generic)
        layers = [Layer(LayerKind.DEVICE, each.name) for each in own_first if each.name in heard]
        unknowns = sorted((u for each in found for u in each.unknowns), key=lambda u: -u.power_dbm)
        return layers + list(dict.fromkeys(map(self._unknown_layer, unknowns)))

    def surveys(self, readings: WalkReadings, layer: Layer) -> Surveys:
        if layer.channel:
            return readings.of_channel(layer.channel)
        match layer.kind:
            case LayerKind.LINK | LayerKind.TRANSMITTER:
                return readings.of_link(layer.transmitter)
            case LayerKind.LABELS:
                return readings.of_labels(readings.walk.labels)
            case LayerKind.VERDICT:
                return readings.of_labels(self._verdicts(readings))
        return readings.of_device(self._detector(readings, layer), self._name(layer))

    def verdict(self, readings: WalkReadings, start_s: float, end_s: float) -> StretchVerdict:
        return self._looks(readings).verdict(start_s, end_s, self.track_record(readings))

    def track_record(self, readings: WalkReadings) -> TrackRecord:
        return readings.record or self.record.of_walk(self._network.card, readings.walk)

    def _interference(self, readings: WalkReadings) -> Interference:
        if readings.interference is None:
            try:
                history = self._method.survey(sweeps_of(readings.walk), Unit.DB)
                readings.interference = Interference.of(history)
            except SightwalkError:  # as with no sweeps
                readings.interference = Interference()
        return readings.interference

    def _unknown_layer(self, unknown: Unknown) -> Layer:
        """An unknown keeps its first title, however its band is judged later."""
        alike = max(self._unknowns, key=lambda k: unknown.likeness(self._unknowns[k]), default=None)
        if alike is None or not unknown.likeness(self._unknowns[alike]):
            alike = Layer(LayerKind.UNKNOWN, unknown.description)
        elif unknown.power_dbm < self._unknowns[alike].power_dbm + _CLEARER_DB:
            return alike
        self._unknowns[alike] = unknown
        self._detectors.pop(alike, None)
        return alike

    def _name(self, layer: Layer) -> str:
        return layer.title if layer.kind is LayerKind.UNKNOWN else self.library[layer.title].name

    def _detector(self, readings: WalkReadings, layer: Layer | None) -> "Detector":
        """An unknown is measured as one more device, whose signature is what was heard of it."""
        from sightwalk.core.interference.detector import Detector

        key = layer if layer and layer.kind is LayerKind.UNKNOWN else None
        if key not in self._detectors:
            library = self.library
            if key and key not in self._unknowns:
                raise NotEnoughDataError(f"{key.title} is not heard in it.")
            if key:
                library = library.with_device(key.title, self._unknowns[key].sweeps)
            self._detectors[key] = once_per_range(lambda hz: Detector(library, hz))
        return self._detectors[key](sweeps_of(readings.walk).frequency_hz)

    def _verdicts(self, readings: WalkReadings) -> Labels:
        """Give one verdict for each stop, and one for every few seconds between them."""
        looks, record, walk = self._looks(readings), self.track_record(readings), readings.walk
        stops = [(stop.start_s, stop.end_s) for stop in walk.route.stops()]
        edges_s = [0.0, *(time_s for stop in stops for time_s in stop), walk.duration_s]
        stretches = [*stops]
        for start_s, end_s in zip(edges_s[::2], edges_s[1::2], strict=True):
            # Cut from the start, so that a walk in progress keeps the verdicts that it has.
            cuts_s = np.arange(start_s + _STRETCH_S, end_s - _STRETCH_S / 2, _STRETCH_S)
            stretches += pairwise([start_s, *cuts_s.tolist(), end_s])
        return Labels.from_spans((*span, looks.verdict(*span, record).label) for span in stretches)

    def _looks(self, readings: WalkReadings) -> Looks:
        from sightwalk.core.los.scoring import looks_at

        if readings.looks is None:
            readings.looks = looks_at(self._network, readings.walk)
        return readings.looks

    @cached_property
    def _network(self) -> "Model":
        from sightwalk.core.los.model import load_model

        if self.model is None:
            raise NotEnoughDataError("There is no model to give a verdict. Choose one on Train.")
        return load_model(self.model)
