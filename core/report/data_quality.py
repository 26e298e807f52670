"""The report's sections on what was recorded: the set-up, the data's quality, and its labels."""

from collections.abc import Iterator, Sequence

from sightwalk.core import __version__
from sightwalk.core.charts import Table
from sightwalk.core.measurements import Stream, format_address
from sightwalk.core.radios.registry import describe_levels
from sightwalk.core.report.parts import Caution, Heading, Part
from sightwalk.core.walks.assessment import facts
from sightwalk.core.walks.campaign.campaign import totals
from sightwalk.core.walks.campaign_file import Plan
from sightwalk.core.walks.catalogue.listing import ListedFile, Listing
from sightwalk.core.walks.catalogue.recordings import TableKind
from sightwalk.core.walks.summary import Summary
from sightwalk.core.wording import clock, count

DATA_QUALITY, CLASS_BALANCE = "Data quality", "Class balance"
MOST_GAPS = 50  # about a page
_INSTRUMENTS = {Stream.CSI: "Radio", Stream.SPECTRUM: "Analyzer"}


def days_of(entries: Sequence[ListedFile]) -> str:
    starts = (entry.info.started_utc for entry in entries if entry.info)
    days = sorted({f"{start:%Y-%m-%d}" for start in starts if start})
    return " to ".join(dict.fromkeys(days[:1] + days[-1:]))


def set_up(plan: Plan, entries: Sequence[ListedFile], today: str) -> Iterator[Part]:
    infos = [entry.info for entry in entries if entry.info]
    points = ", ".join(f"{metres:g}" for metres in plan.points_m)
    rows = {
        "Site": plan.site or _each([info.site for info in infos]),
        "Operator": _each([plan.operator, *(info.operator for info in infos)]),
        "Recorded (UTC)": days_of(entries),
        "Transmitter": plan.transmitter and format_address(plan.transmitter),
        "Wi-Fi channel": plan.channel,
        "Transmitter height": plan.transmitter_height_m and f"{plan.transmitter_height_m:g} m",
        "Receiver height": plan.receiver_height_m and f"{plan.receiver_height_m:g} m",
        "Distance points": points and f"{points} m, {plan.dwell_s:g} s at each",
        "What counts as NLOS": plan.nlos_rule,
    } | {
        title: _each(
            [str(info.instruments.get(stream, {}).get("instrument", "")) for info in infos]
        )
        for stream, title in _INSTRUMENTS.items()
    }
    yield Heading("Set-up")
    if stated := [[name, str(value)] for name, value in rows.items() if value]:
        yield Table(["Setting", "Value"], stated)
    levels = ["No level here is calibrated."]
    if radios := [info.radio for info in infos if info.radio]:
        levels.append(f"{describe_levels(radios)}.")
    if any(entry.summary and entry.summary.sweeps for entry in entries):
        levels.append("An analyzer's level is as it reports, with no allowance for its antenna.")
    yield " ".join(levels)
    yield f"Made by Sightwalk {__version__} on {today} (UTC)."


def quality(listing: Listing) -> Iterator[Part]:
    entries = [entry for entry in listing.entries if not entry.copy_of]
    yield Heading(DATA_QUALITY)
    if entries:
        total = totals(listing.recordings)
        yield " ".join(
            [f"{count(total.walks, 'walk')}, {clock(total.seconds)} in all.", *facts(total)]
        )
        columns = ["Walk", "Length", "Packets", "Rate", "Lost", "Sweeps", "Gaps", "Verdict"]
        yield Table(columns, [_quality_row(entry) for entry in entries])
    if tables := [at for at, kind in listing.tables.items() if kind is TableKind.DISTANCES]:
        yield f"Tables of power against distance: {', '.join(map(str, tables))}."
    if left_out := listing.left_out:
        yield Table(["Left out of every result", "Why"], [[str(f), why] for f, why in left_out])
    yield from (Caution(str(warning)) for warning in listing.warnings)
    remarks = [
        [entry.name, text]
        for entry in entries
        for text in [
            entry.note and f"Note: {entry.note}",
            *(finding.text for finding in (entry.assessment.findings if entry.assessment else ())),
        ]
        if text
    ]
    if remarks:
        yield Table(["Walk", "Remark"], remarks)
    gaps = [
        [e.name, _INSTRUMENTS[g.stream], clock(g.start_s), f"{g.end_s - g.start_s:.1f} s", g.cause]
        for e in entries
        for g in (e.summary.gaps if e.summary else ())
    ]
    if gaps:
        yield Table(["Gap in", "Stream", "From", "Length", "Cause"], gaps[:MOST_GAPS])
    if len(gaps) > MOST_GAPS:
        yield f"These are the first {MOST_GAPS} of {count(len(gaps), 'gap')}."


def balance(entries: Sequence[ListedFile]) -> Iterator[Part]:
    rows = [_balance_row(entry.name, entry.summary) for entry in entries if entry.summary]
    if not any(e.summary and (e.summary.packets or e.summary.labelled_s) for e in entries):
        return
    yield Heading(CLASS_BALANCE)
    columns = ["Walk", "LOS", "NLOS", "Unlabelled", "LOS share of labels"]
    yield Table(columns, [*rows, _balance_row("All", totals(entries))])


def _each(values: Sequence[str]) -> str:
    return "; ".join(dict.fromkeys(filter(None, values)))


def _quality_row(entry: ListedFile) -> list[str]:
    told = entry.summary
    if not told or not entry.assessment:
        return [entry.name, *[""] * 6, "Not read"]
    csi = [f"{told.packets:,}", f"{told.rate_hz:,.0f}/s", f"{told.loss:.1%}"]
    counts = [*(csi if told.packets else [""] * 3), f"{told.sweeps:,}", f"{len(told.gaps):,}"]
    return [entry.name, clock(told.seconds), *counts, entry.assessment.grade.word]


def _balance_row(name: str, told: Summary) -> list[str]:
    share = "" if told.los_share is None else f"{told.los_share:.0%}"
    return [name, *map(clock, (told.los_s, told.nlos_s, told.unlabelled_s)), share]
