"""The Map screen's layer, as its worker thread draws it from the floor's walks and this one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from sightwalk.core.charts import Map
from sightwalk.core.errors import SightwalkError, explain
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.results import WINDOW_S
from sightwalk.core.interference.unknowns import Unknown, best_heard
from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.live.analyses.verdict import Indicated, as_looks
from sightwalk.core.live.analyses.worker import in_walk_time
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.maps.layers import LINK_LAYER, Interference, Layer, LinkMeters, WalkReadings
from sightwalk.core.maps.reader import LayerReader
from sightwalk.core.measurements import Packets, Point, Sweeps, Walk
from sightwalk.core.progress import watched
from sightwalk.core.system.clock import now
from sightwalk.core.walks.floor_plans import FloorPlan
from sightwalk.core.walks.opening import open_walk

if TYPE_CHECKING:
    from sightwalk.core.maps.floor import FloorWalks
    from sightwalk.core.maps.results import LayerMap, Location
    from sightwalk.core.maps.stops import Stops, Visit

_REDRAW_S = 2.0  # while the route grows
_BLOCKS_AT_ONCE = 32


@dataclass(frozen=True)
class MapRequest:
    plan: FloorPlan | None = None
    paths: tuple[Path, ...] = ()  # the floor's finished walks
    revision: object = None  # any other value has those read again, as after an edit
    layer: Layer = LINK_LAYER
    locate: bool = False
    stops: bool = False  # whether the table is wanted, which measures every layer
    place: Point | None = None  # whose readings are wanted


@dataclass(frozen=True)
class MapShown:
    request: MapRequest | None = None  # that this answers
    figure: Map | None = None
    layers: Sequence[Layer] = ()
    layer_map: "LayerMap | None" = None
    location: "Location | None" = None
    stops: "Stops | None" = None
    visit: "Visit | None" = None
    advice: Sequence[str] = ()  # also why something is missing
    complete: bool = False


class _UnwantedError(Exception):
    """Ends the measuring of a map that the screen no longer asks for."""


class LiveMap:
    interval_s = 0.2

    def __init__(self, interferers: Interferers) -> None:
        self.request: MapRequest | None = None  # set by the screen; None while it is hidden
        self.shown = MapShown()
        self.progress = ""  # of a long measuring, in words
        # Set by the session: the walk so far with no measurements, and what the indicator said.
        self.walk: tuple[Walk, Indicated] | None = None
        self._interferers = interferers
        self._reader = LayerReader(Library())
        self._finished: dict[Path, WalkReadings] = {}
        self._opened: object = None  # the paths and revision that those are of
        self._unopened: list[str] = []
        self._redraw_at = -inf
        self._drawn: MapRequest | None = None
        self._drawn_walk: object = None
        self.begin_walk(0.0)

    def begin_walk(self, origin: float) -> None:
        self._origin, self._live = origin, WalkReadings(Walk(0))
        self._live.rssi = LinkMeters()
        self._saved_in: MapRequest | None = None
        self._packets: list[Packets] = []
        self._sweeps: list[Sweeps] = []
        self._heard_s: dict[str, tuple[float, float]] = {}  # each interferer's first and last
        self._unknowns: dict[str, Unknown] = {}  # each at its strongest

    def walk_saved(self, path: Path) -> None:
        """A stopped walk stays on the map until the screen has listed the walks again."""
        if path == self._live.walk.path:
            self._saved_in = self.request or MapRequest()

    def use(self, library: Library | None = None, model: Path | None = None) -> None:
        """Change the one that is given."""
        if library is not None:
            self._heard_s, self._unknowns = {}, {}
        old = self._reader
        library = old.library if library is None else library
        self._reader = LayerReader(library, model or old.model, old.record)
        self._finished, self._opened, self._drawn = {}, None, None

    def use_record(self, record: CampaignRecord) -> None:
        self._reader.record, self._drawn = record, None

    def add(self, block: Packets | Sweeps) -> None:
        if not self.walk:
            return
        if isinstance(block, Sweeps):
            self._sweeps.append(in_walk_time(block, self._origin))
            self._note_interferers()
        else:
            self._packets.append(in_walk_time(block.without_csi(), self._origin))
            if len(self._packets) >= _BLOCKS_AT_ONCE:
                self._measure_packets()

    def update(self, at: float) -> None:
        if not (request := self.request):
            return
        grown = self.walk is not self._drawn_walk and at >= self._redraw_at
        if grown or request != self._drawn:
            self._drawn, self._drawn_walk = request, self.walk
            with suppress(_UnwantedError), watched(partial(self._hear, request)):
                for shown in self._stages(request):
                    self.shown = shown
                    if self.request != request:
                        self._drawn = None
                        break
            self.progress = ""
            self._redraw_at = now() + max(_REDRAW_S, now() - at)

    def _hear(self, request: MapRequest, stage: str, fraction: float) -> None:
        """A walk in progress is measured piece by piece, and a piece must not be left half done."""
        self.progress, wanted = f"{stage}: {fraction:.0%}", self.request
        if not self.walk and not (wanted and wanted.layer == request.layer):
            self._drawn = None
            raise _UnwantedError

    def _stages(self, request: MapRequest) -> Iterator[MapShown]:
        """Give what is quick before what may have to measure every walk."""
        from sightwalk.core.maps.results import Location  # brings scipy with it

        floor, shown = self._floor(request), self.shown
        if shown.request != request:
            old = shown.request or MapRequest()
            alike = shown.figure and (old.plan, old.layer) == (request.plan, request.layer)
            figure = shown.figure if alike else floor.figure
            yield (shown := MapShown(request, figure, shown.layers or [request.layer]))
        layer_map = floor.map(request.layer)
        location = Location.of(layer_map) if request.locate and layer_map.is_fitted else None
        result = location or layer_map
        advice = [
            *(result.advice if layer_map.walks else []),
            *layer_map.omissions,
            *self._unopened,
        ]
        shown = replace(shown, figure=result.figure, layer_map=layer_map, location=location)
        yield (shown := replace(shown, advice=advice))
        yield (shown := replace(shown, layers=floor.layers()))
        visit = request.place and floor.visit_near(*request.place)
        yield replace(
            shown, stops=floor.stops() if request.stops else None, visit=visit, complete=True
        )

    def _floor(self, request: MapRequest) -> "FloorWalks":
        from sightwalk.core.maps.floor import FloorWalks, in_time_order

        if self._opened != (request.paths, request.revision, request.plan):
            self._opened = request.paths, request.revision, request.plan
            self._open(request.paths)
        walks = list(self._finished.values())
        if so_far := self.walk:
            self._measure_packets()
            self._sweeps = [Sweeps.join(self._sweeps)] if self._sweeps else []
            walk, indicated = so_far
            self._live.looks = as_looks(indicated := indicated[:])
            self._live.record = next((v.record for _, v in reversed(indicated) if v.record), None)
            self._live.walk = replace(walk, sweeps=Sweeps.join(self._sweeps))
            self._live.interference = self._interference(walk.duration_s)
        live = self._live.walk
        on_this_floor = live.info.floor == (request.plan.name if request.plan else "")
        if self._saved_in and self._saved_in.revision != request.revision:
            self.begin_walk(self._origin)
        elif len(live.route) and on_this_floor and live.path not in self._finished:
            walks.append(self._live)
        return FloorWalks(in_time_order(walks), request.plan, self._reader, so_far and self._live)

    def _open(self, paths: Sequence[Path]) -> None:
        """An edit to a walk's route or labels leaves what was measured of it as it is."""
        earlier, self._finished, self._unopened = self._finished, {}, []
        for path in paths:
            try:
                walk = open_walk(path, verify=False)
            except (SightwalkError, OSError) as error:
                self._unopened.append(f"{path.stem} is left out. {explain(error)}")
                continue
            known = earlier.get(path)
            if not known or _measurements(known.walk) != _measurements(walk):
                known = WalkReadings(walk)
            known.walk, self._finished[path] = walk, known

    def _measure_packets(self) -> None:
        blocks, self._packets = self._packets, []
        self._live.rssi.add(Packets.join(blocks))

    def _note_interferers(self) -> None:
        if not (detection := self._interferers.on_air.detection):
            return
        at_s = detection.end_s - self._origin
        for name in (each.name for each in detection.interferers):
            self._heard_s[name] = self._heard_s.get(name, (at_s,))[0], at_s
        for unknown in detection.unknowns:
            so_far = self._unknowns.get(unknown.name, unknown)
            self._unknowns[unknown.name] = best_heard(so_far, unknown)

    def _interference(self, now_s: float) -> Interference:
        """List what is heard now, or was in two separate windows: one may be a false alarm."""
        spans = self._heard_s.items()
        names = [
            n for n, (first, last) in spans if last - first > WINDOW_S or now_s - last < WINDOW_S
        ]
        return Interference(names, [self._unknowns[n] for n in names if n in self._unknowns])


def _measurements(walk: Walk) -> object:
    return walk.identity, walk.info.transmitter, len(walk.packets), len(walk.sweeps)
