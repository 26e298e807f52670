"""A campaign's one file, which people also write by hand."""

import math
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from sightwalk.core.errors import FormatError, SightwalkError
from sightwalk.core.measurements import Identity, Stream, format_address, parse_address
from sightwalk.core.storage import written_whole
from sightwalk.core.system.files import sole_writer

CAMPAIGN_FILE = "sightwalk-campaign.toml"
VERSION = 2
MAX_FILE_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Plan:
    """What the campaign's lead decides once."""

    site: str = ""
    operator: str = ""
    transmitter: int | None = None
    channel: int | None = None
    transmitter_height_m: float | None = None
    receiver_height_m: float | None = None
    points_m: tuple[float, ...] = ()  # the distances to stop at, in order
    dwell_s: float = 10.0
    nlos_rule: str = ""
    model: str = ""  # the file in use, from the campaign's folder
    library: str = ""


@dataclass(frozen=True)
class Remarks:
    """What the campaign says about one walk."""

    note: str = ""
    excluded: bool = False  # from every result
    identity: Identity = field(default_factory=Identity, compare=False)  # none if typed by hand
    trashed: bool = False  # by Sightwalk, so it is no surprise that the walk has gone


class CampaignFile(NamedTuple):
    plan: Plan = Plan()
    last_walk: int = 0  # the highest number ever given to a walk
    walks: Mapping[str, Remarks] = {}  # by path from the folder
    floors: Mapping[str, Mapping[str, Any]] = {}  # each table's checked values, by its name


def read_campaign_file(folder: Path) -> CampaignFile:
    """A folder without the file is a campaign all the same."""
    return _parsed(folder, _text(folder))


def campaigns_above(path: Path) -> list[Path]:
    """Give the folders with a campaign file that a file lies in, the nearest first."""
    folder = path.parent.resolve()
    return [each for each in (folder, *folder.parents) if os.path.isfile(each / CAMPAIGN_FILE)]  # noqa: PTH113 - it raises nothing


def plans_above(path: Path) -> Iterator[tuple[Path, Plan]]:
    """Give each of those folders with its plan. A file with a mistake in it plans nothing."""
    for folder in campaigns_above(path):
        with suppress(SightwalkError, OSError):
            yield folder, read_campaign_file(folder).plan


def nearest_plan(path: Path) -> Plan:
    return next((plan for _, plan in plans_above(path)), Plan())


def planned_site(path: Path) -> str:
    """A file in a folder of its own within the campaign goes by that folder's name."""
    return next((plan.site for at, plan in plans_above(path) if at == path.parent.resolve()), "")


def identity_text(identity: Identity, key: str) -> str:
    """It ends in a checksum of the table's name, which shows if someone has typed another."""
    fingerprints = (identity.fingerprints.get(stream, "") for stream in Stream)
    return "/".join([identity.id, *fingerprints, f"{zlib.crc32(os.fsencode(key)):x}"])


@contextmanager
def rewriting(folder: Path) -> Iterator[MutableMapping[str, Any]]:
    """Yield the file's contents to change. Comments stay, and a file with a mistake is left be."""
    import tomlkit  # slow to import, and needed only to write

    with sole_writer(folder / CAMPAIGN_FILE):
        text = _text(folder)
        _parsed(folder, text)
        document = tomlkit.parse(text)
        document["version"] = VERSION
        yield document
        text = tomlkit.dumps(document)
        _parsed(folder, text)
        with written_whole(folder / CAMPAIGN_FILE, force=True) as draft:
            draft.write_bytes(text.encode(errors="replace"))


def put_plan(document: MutableMapping[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None or value == "":
            document.pop(key, None)
        else:
            checked = _checked(key, format_address(value) if key == "transmitter" else value, _PLAN)
            document[key] = format_address(checked) if key == "transmitter" else checked


def _text(folder: Path) -> str:
    path = folder / CAMPAIGN_FILE
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FormatError(f"{path} is over the {MAX_FILE_BYTES >> 20} MiB limit. Check it.")
        return path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise FormatError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


@lru_cache(maxsize=16)  # each walk that is opened asks for its campaign's transmitter
def _parsed(folder: Path, text: str) -> CampaignFile:
    import tomllib

    path = folder / CAMPAIGN_FILE
    try:
        given = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(
            f"{path} has a mistake: {error}. Text needs quotes, and decimals a point."
        ) from None
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise FormatError(f"{path} is from a newer Sightwalk. Upgrade to open it.")
    try:
        values = {key: _checked(key, value, _PLAN | _OWN) for key, value in given.items()}
    except FormatError as error:
        raise FormatError(f"{path} has a mistake: {error}") from None
    plan = Plan(**{key: value for key, value in values.items() if key in _PLAN})
    floors = values.get("floors", {})
    return CampaignFile(plan, values.get("last_walk", 0), values.get("walks", {}), floors)


# A function that gives the value or raises ValueError, and the words for what it takes.
Rule = tuple[Callable[[Any], Any], str]


def _checked(key: str, value: Any, rules: Mapping[str, Rule]) -> Any:
    if key not in rules:
        if key in _PLAN:
            raise FormatError(f"{key} is under a walk or a floor. Move it above the first [table].")
        import difflib

        near = difflib.get_close_matches(key.lower(), rules, n=1)
        raise FormatError(f"{key!r} is no setting. Use {near[0] if near else ', '.join(rules)}.")
    convert, wanted = rules[key]
    try:
        return convert(value)
    except ValueError:
        raise FormatError(f"{key} must be {wanted}.") from None


def _only(kind: Any, low: float | None = None, high: float = math.inf) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (low is not None and not low <= value <= high):
            raise ValueError
        return value

    return check


def _address(value: Any) -> int | None:
    return parse_address(value) if _only(str)(value) else None


def _identity(value: Any) -> Identity:
    if not re.fullmatch(r"[^/]*(/[0-9a-f]*){3}", _only(str)(value)):
        raise ValueError
    own, *fingerprints, _ = value.split("/")
    return Identity(own, {s: text for s, text in zip(Stream, fingerprints, strict=True) if text})


def _walks(value: Any) -> dict[str, Remarks]:
    walks = {}
    for name, given in _only(dict)(value).items():
        if any(isinstance(inner, dict) for inner in _only(dict)(given).values()):
            raise ValueError
        remarks = Remarks(**{key: _checked(key, given[key], _REMARKS) for key in given})
        as_written = given.get("identity") == identity_text(remarks.identity, name)
        walks[name] = remarks if as_written else Remarks(remarks.note, remarks.excluded)
    return walks


def _list_of(check: Callable[[Any], Any], size: int | None = None) -> Callable[[Any], Any]:
    def check_each(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple) or size not in (None, len(value)):
            raise ValueError
        return tuple(map(check, value))

    return check_each


def _picture(value: Any) -> str:
    """A hand-over copies it, so it may not name a file outside the campaign."""
    path = PureWindowsPath(_only(str)(value))  # which takes either kind of slash
    if path.anchor or ".." in path.parts or path.suffix.lower() not in {".png", ".jpg", ".jpeg"}:
        raise ValueError
    return path.as_posix()


def _moment(value: Any) -> datetime:
    """One with no offset is in this computer's time zone."""
    moment: datetime = _only(datetime)(value)
    try:
        return moment.astimezone(UTC)
    except (OverflowError, OSError):
        raise ValueError from None


def _moves(value: Any) -> list[dict[str, Any]]:
    tables = _list_of(_only(dict))(value)
    moves = [{key: _checked(key, table[key], _MOVE) for key in table} for table in tables]
    if any(len(move) != 2 or "until" not in move for move in moves):
        raise ValueError
    return sorted(moves, key=lambda move: move["until"])


def _floors(value: Any) -> dict[str, dict[str, Any]]:
    floors = {}
    for name, given in _only(dict)(value).items():
        if not name.strip():
            raise ValueError
        try:
            floors[name] = {key: _checked(key, given[key], _FLOOR) for key in _only(dict)(given)}
            _check_floor(floors[name])
        except FormatError as error:
            raise FormatError(f"on the floor {name!r}, {error}") from None
    return floors


def _check_floor(floor: Mapping[str, Any]) -> None:
    """Refuse settings that are each sound, but do not go together."""
    keys = {*floor, *(key for move in floor.get("earlier_transmitters", ()) for key in move)}
    in_pixels = sorted(key for key in keys if key.endswith("_px"))
    if "picture" not in floor and in_pixels:
        raise FormatError(f"{in_pixels[0]} needs a picture. On a plain grid, give metres.")
    if "picture" in floor and ("size_px" not in floor or "size_m" in floor):
        raise FormatError("a picture needs its size_px, such as [1600, 1200], and no size_m.")
    if "picture" not in floor and "size_m" not in floor:
        raise FormatError("give a picture, or the size_m of a plain grid, such as [40, 25].")
    for name in ("transmitter", "stops"):
        if {f"{name}_px", f"{name}_m"} <= floor.keys():
            raise FormatError(f"give {name}_px or {name}_m, not both.")
        if "size_m" not in floor and "m_per_px" not in floor and keys & {f"{name}_px", f"{name}_m"}:
            raise FormatError(f"the {name} cannot be placed with no scale. Give m_per_px.")


_TEXT: Rule = (_only(str), "text in quotes")
_FLAG: Rule = (_only(bool), "true or false")
_HEIGHT: Rule = (_only(float, 0, 1000), "a height in metres, such as 1.5")
_PLAN: dict[str, Rule] = {
    "site": _TEXT,
    "operator": _TEXT,
    "transmitter": (_address, 'a MAC address in quotes, such as "04:f0:21:0a:1b:2c"'),
    "channel": (_only(int, 1, 233), "a Wi-Fi channel number, such as 6"),
    "transmitter_height_m": _HEIGHT,
    "receiver_height_m": _HEIGHT,
    "points_m": (
        _list_of(_only(float, 0.01, 100_000)),
        "a list of distances above zero, such as [1, 2.5, 5]",
    ),
    "dwell_s": (_only(float, 0.1, 3600), "from 0.1 to 3600 seconds"),
    "nlos_rule": _TEXT,
    "model": _TEXT,
    "library": _TEXT,
}
_OWN: dict[str, Rule] = {
    "version": (_only(int, 1), f"{VERSION}"),
    "last_walk": (_only(int, 0), "a whole number"),
    "walks": (_walks, 'tables with the file name in quotes, such as [walks."walk 001.h5"]'),
    "floors": (_floors, 'tables with the floor\'s name in quotes, such as [floors."Ground"]'),
}
_XY = _list_of(_only(float, -1e7, 1e7), 2)
_PLACE: dict[str, Rule] = {
    "transmitter_px": (_XY, "pixels from the picture's top left corner, such as [410, 95]"),
    "transmitter_m": (_XY, "metres from the plan's bottom left corner, such as [12, 3.5]"),
}
_MOVE: dict[str, Rule] = _PLACE | {
    "until": (_moment, "a date and time with no quotes, such as 2026-03-14T09:30:00Z")
}
_FLOOR: dict[str, Rule] = _PLACE | {
    "picture": (_picture, 'a PNG or JPEG inside the campaign, such as "plans/ground.png"'),
    "size_px": (_list_of(_only(int, 1, 10**6), 2), "a width and a height, such as [1600, 1200]"),
    "size_m": (_list_of(_only(float, 1, 100_000), 2), "a width and a height, such as [40, 25]"),
    "m_per_px": (_only(float, 1e-6, 1000), "the metres in one pixel, such as 0.025"),
    "transmitter_height_m": (_only(float, -1000, 1000), "metres above this floor, such as 2.4"),
    "stops_px": (_list_of(_XY), "a list of places, such as [[120, 80], [300, 80]]"),
    "stops_m": (_list_of(_XY), "a list of places, such as [[2, 3], [6.5, 3]]"),
    "earlier_transmitters": (_moves, "tables, each with `until` and the transmitter's place"),
}
_REMARKS: dict[str, Rule] = {
    "note": _TEXT,
    "excluded": _FLAG,
    "trashed": _FLAG,
    "identity": (_identity, "as Sightwalk wrote it, or left out"),
}
