"""A campaign's floor plans, and what follows for a walk whose route is on one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.measurements import Marks, MarksFrom, Point, Route, Walk
from sightwalk.core.walks.campaign_file import (
    Plan,
    campaigns_above,
    read_campaign_file,
    rewriting,
)

_GRID_M_PER_PX = 0.01  # a grid has no pixels, but with these every plan is measured alike


@dataclass(frozen=True)
class FloorPlan:
    """One floor. Places are in metres, rightward and upward from its bottom left corner."""

    name: str
    picture: Path | None  # a PNG or JPEG inside the campaign; None for a plain grid
    size_px: tuple[int, int]
    m_per_px: float | None = None  # None until it is scaled
    transmitter: Point | None = None  # the link's
    stops: tuple[Point, ...] = ()  # planned, in order
    # Where the transmitter stood until each time that it was carried elsewhere, earliest first.
    earlier_transmitters: tuple[tuple[datetime, Point], ...] = ()
    # Of the transmitter over the receiver, from the heights in the campaign's file.
    rise_m: float = field(default=0.0, kw_only=True)

    @classmethod
    def grid(cls, name: str, width_m: float, height_m: float) -> Self:
        size_px = round(width_m / _GRID_M_PER_PX), round(height_m / _GRID_M_PER_PX)
        return cls(name, None, size_px, _GRID_M_PER_PX)

    @property
    def size_m(self) -> tuple[float, float]:
        if self.m_per_px is None:
            raise SightwalkError(self.problem)
        return self.size_px[0] * self.m_per_px, self.size_px[1] * self.m_per_px

    @property
    def picture_width_m(self) -> float | None:
        """What a walk keeps of the scale. A grid has none to correct."""
        return self.size_m[0] if self.picture and self.m_per_px else None

    @property
    def problem(self) -> str:
        """Why it cannot be walked on or shown, with the cure; empty if it can."""
        if self.m_per_px is None:
            return (
                f"The plan of {self.name} has no scale. On the Map screen, click both ends of a "
                "long wall and give its length."
            )
        if self.picture and not self.picture.is_file():
            return f"The plan of {self.name} is missing. Put {self.picture} back, or load it again."
        return ""

    def rescaled(self, m_per_px: float) -> Self:
        """Correct the scale. The transmitter and the stops stay where they are on the picture."""
        factor = m_per_px / (self.m_per_px or m_per_px)

        def scaled(place: Point) -> Point:
            return place[0] * factor, place[1] * factor

        return replace(
            self,
            m_per_px=m_per_px,
            transmitter=self.transmitter and scaled(self.transmitter),
            stops=tuple(map(scaled, self.stops)),
            earlier_transmitters=tuple((at, scaled(xy)) for at, xy in self.earlier_transmitters),
        )

    def with_transmitter_carried(self, place: Point | None, at: datetime | None = None) -> Self:
        """Say that the transmitter itself has moved: walks begun before `at` keep its old place.

        Replacing `transmitter` instead corrects its place, for every walk since it last moved.
        """
        earlier = self.earlier_transmitters
        if self.transmitter:
            earlier += ((at or datetime.now(UTC), self.transmitter),)
        return replace(self, transmitter=place, earlier_transmitters=earlier)

    def as_it_was(self, at: datetime | None) -> Self:
        """Put the transmitter where it stood at a time. At an unknown one, it is where it is."""
        since = (xy for until, xy in self.earlier_transmitters if at and at.astimezone() < until)
        return replace(self, transmitter=next(since, self.transmitter))

    def marks_along(self, route: Route) -> Marks:
        """Give the distances from the transmitter; none if it is not placed on this floor."""
        return route.marks_from(self.transmitter, self.rise_m) if self.transmitter else Marks()


def floor_plans(folder: Path) -> dict[str, FloorPlan]:
    """Give a campaign's floors by name, in the order of its file."""
    file = read_campaign_file(folder)
    return {name: _read(folder, name, table, file.plan) for name, table in file.floors.items()}


def plans_around(path: Path) -> dict[str, FloorPlan]:
    """Give the floors of each campaign that a file lies in. Of two namesakes, the nearer counts."""
    plans: dict[str, FloorPlan] = {}
    for folder in reversed(campaigns_above(path)):
        with suppress(SightwalkError, OSError):  # the selection reports a mistake in the file
            plans |= floor_plans(folder)
    return plans


def floor_plan_named(walk_path: Path, name: str) -> FloorPlan:
    """Give a scaled plan that a walk at this path can be on, or say why there is none."""
    if name not in (plans := plans_around(walk_path)):
        for folder in campaigns_above(walk_path):
            read_campaign_file(folder)  # a mistake in it would be the cause
        cure = f"Choose from: {', '.join(plans)}" if plans else "Add its plan on the Map screen"
        raise SightwalkError(f"The campaign has no floor named {name}. {cure}.")
    if plans[name].m_per_px is None:
        raise SightwalkError(plans[name].problem)
    return plans[name]


def floor_plan_of(walk: Walk) -> FloorPlan | None:
    """Give the plan that a walk's route is on, with the transmitter where it stood then."""
    plan = plans_around(walk.path).get(walk.info.floor) if walk.path and walk.info.floor else None
    return plan and plan.as_it_was(walk.info.started_utc)


def scale_change(old_width_m: float | None, new_width_m: float | None) -> float:
    """Give the factor that keeps places where they are on a picture. On a grid, metres stay."""
    return new_width_m / old_width_m if old_width_m and new_width_m else 1.0


def on_floor_plan(walk: Walk) -> Walk:
    """Bring the route to its plan's present scale, and work out the distances that were not typed.

    Away from its plan, a walk stays as it was last written.
    """
    if not (plan := floor_plan_of(walk)) or plan.m_per_px is None:
        return walk
    info, route, marks = walk.info, walk.route, walk.marks
    if info.floor_width_m and (width_m := plan.picture_width_m):
        route = route.scaled(scale_change(info.floor_width_m, width_m))
        info = replace(info, floor_width_m=width_m)
    if info.marks_follow_route or not len(marks):
        of_link = len(walk.packets) and not (info.marks_from and info.marks_from.device)
        marks = plan.marks_along(route) if of_link else Marks()
        origin = MarksFrom() if len(marks) else info.marks_from
        info = replace(info, marks_follow_route=bool(len(marks)), marks_from=origin)
    return replace(walk, route=route, marks=marks, info=info)


def save_floor_plan(folder: Path, plan: FloorPlan) -> None:
    """Add a floor to the campaign's file, or change the one of that name. Comments stay."""
    import tomlkit

    values = _table(folder, plan)
    with rewriting(folder) as document:
        floors = document.setdefault("floors", tomlkit.table(is_super_table=True))
        if plan.name not in floors:
            floors[plan.name] = {}
        table = floors[plan.name]
        for key in table.keys() - values.keys() - {"transmitter_height_m"}:
            del table[key]
        table.update({key: value for key, value in values.items() if table.get(key) != value})


def remove_floor_plan(folder: Path, name: str) -> None:
    """Its picture stays in the folder, and its walks keep their routes."""
    with rewriting(folder) as document:
        document.get("floors", {}).pop(name, None)


def _read(folder: Path, name: str, table: Mapping[str, Any], campaign: Plan) -> FloorPlan:
    if "picture" in table:
        plan = FloorPlan(name, folder / table["picture"], table["size_px"], table.get("m_per_px"))
    else:
        plan = FloorPlan.grid(name, *table["size_m"])

    def from_pixels(place: Point) -> Point:
        return place[0] * table["m_per_px"], (plan.size_px[1] - place[1]) * table["m_per_px"]

    def transmitter(given: Mapping[str, Any]) -> Any:
        pixels = given.get("transmitter_px")
        return from_pixels(pixels) if pixels else given.get("transmitter_m")

    high_m = table.get("transmitter_height_m", campaign.transmitter_height_m)
    low_m = campaign.receiver_height_m
    moves = table.get("earlier_transmitters", ())
    return replace(
        plan,
        transmitter=transmitter(table),
        stops=table.get("stops_m") or tuple(map(from_pixels, table.get("stops_px", ()))),
        earlier_transmitters=tuple((move["until"], transmitter(move)) for move in moves),
        rise_m=0.0 if high_m is None or low_m is None else high_m - low_m,
    )


def _table(folder: Path, plan: FloorPlan) -> dict[str, Any]:
    """Places on a picture are kept in its pixels, so that a scale corrected by hand moves none."""
    unit = "px" if plan.picture else "m"

    def stored(place: Point) -> list[float]:
        x_m, y_m = map(float, place)
        if not plan.picture:
            return [round(x_m, 3), round(y_m, 3)]
        m_per_px = plan.size_m[0] / plan.size_px[0]
        return [round(x_m / m_per_px, 2), round(plan.size_px[1] - y_m / m_per_px, 2)]

    values: dict[str, Any] = {}
    if plan.picture:
        picture = plan.picture.parent.resolve() / plan.picture.name
        if not picture.is_relative_to(folder.resolve()):
            raise StorageError(f"{plan.picture} is not in the campaign. Copy it there first.")
        values["picture"] = picture.relative_to(folder.resolve()).as_posix()
        values["size_px"] = [*map(int, plan.size_px)]
        values["m_per_px"] = plan.m_per_px and float(plan.m_per_px)
    else:
        values["size_m"] = stored(plan.size_m)
    values[f"transmitter_{unit}"] = plan.transmitter and stored(plan.transmitter)
    values[f"stops_{unit}"] = [*map(stored, plan.stops)]
    values["earlier_transmitters"] = [
        {"until": until, f"transmitter_{unit}": stored(place)}
        for until, place in plan.earlier_transmitters
    ]
    return {key: value for key, value in values.items() if value}
