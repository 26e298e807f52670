"""Whether a walk is good enough to leave the site with, in plain sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from sightwalk.core.measurements import Gap, MarksFrom, Packets, Stream, WalkInfo
from sightwalk.core.walks.summary import Summary, covered_s
from sightwalk.core.wording import clock, count

# Judgements of what is worth a technician's attention, not measured limits.
MAX_LOSS = 0.2
MIN_RATE_HZ = 50.0
MIN_CSI_SHARE = 0.5
MAX_UNLABELLED_SHARE = 0.5
REDO_GAP_SHARE = 0.25
MIN_DISTANCE_RATIO = 2.0
DOUBLE_PRESS_S = 1.5  # the same key again within this leaves no room for a missed press
SUSTAINED_S = 3.0  # of disagreement: well over a late press and the model's window together
MAX_PLACES = 3  # named in one finding

_SOURCES = {Stream.CSI: "radio", Stream.SPECTRUM: "analyzer"}


@dataclass(frozen=True)
class Reception:
    """How well packets arrive. Pre-flight, the status bar and Stop all judge by this."""

    rate_hz: float = 0.0
    usable: int = 0
    with_csi: int = 0  # of the usable
    lost: int = 0

    @classmethod
    def of(cls, packets: Packets, rate_hz: float = 0.0) -> "Reception":
        usable = packets.usable
        counts = usable, usable & packets.has_csi, packets.header["lost"][usable]
        return cls(rate_hz, *(int(each.sum()) for each in counts))

    def followed_by(self, later: "Reception") -> "Reception":
        """Add up the counts, and take the later rate."""
        return Reception(
            later.rate_hz,
            self.usable + later.usable,
            self.with_csi + later.with_csi,
            self.lost + later.lost,
        )

    @property
    def loss(self) -> float:
        return self.lost / max(self.lost + self.usable, 1)

    @property
    def csi_share(self) -> float:
        return self.with_csi / max(self.usable, 1)

    @property
    def slow(self) -> bool:
        return round(self.rate_hz) < MIN_RATE_HZ  # as it is shown

    @property
    def lossy(self) -> bool:
        return self.loss > MAX_LOSS

    @property
    def short_of_csi(self) -> bool:
        return self.csi_share < MIN_CSI_SHARE


class Grade(IntEnum):
    GOOD = 0
    CHECK = 1
    REDO = 2

    @property
    def word(self) -> str:
        return self.name.capitalize()


class Finding(NamedTuple):
    text: str  # what is wrong, and what to do about it
    grade: Grade = Grade.CHECK


class Assessment(NamedTuple):
    facts: tuple[str, ...]  # what was captured
    findings: tuple[Finding, ...]  # the worst first

    @property
    def grade(self) -> Grade:
        return self.findings[0].grade if self.findings else Grade.GOOD

    @property
    def headline(self) -> str:
        return ("Nothing to redo.", "Check this walk.", "Redo this walk.")[self.grade]


def assess(
    summary: Summary, info: WalkInfo, disagreements: Sequence[tuple[float, float]] = ()
) -> Assessment:
    """Take the stretches in which a model was sure of the opposite of the label, if one ran."""
    findings = [
        *_missing(summary, info),
        *_gaps(summary),
        *_missed_presses(summary, disagreements),
        *_reception(summary, info),
        *_annotation(summary),
        *map(Finding, info.warnings),
    ]
    if info.overridden_checks:
        checks = ", ".join(info.overridden_checks)
        findings.append(Finding(f"Recorded despite failed checks: {checks}."))
    origins = {"The input was simulated.": info.simulated, "The input was a replay.": info.replayed}
    told = [*facts(summary, info.marks_from), *(text for text, holds in origins.items() if holds)]
    return Assessment(tuple(told), tuple(sorted(findings, key=lambda finding: -finding.grade)))


def facts(summary: Summary, marks_from: MarksFrom | None = None) -> Iterator[str]:
    """Say what one walk, or a campaign, holds."""
    if summary.packets:
        left_out = summary.packets - summary.usable
        yield (
            f"{count(summary.usable, 'packet')} at {summary.rate_hz:,.0f}/s, "
            f"{summary.lost:,} lost" + (f", {left_out:,} more left out." if left_out else ".")
        )
    if summary.lacks_rssi:
        yield "The radio reports no RSSI, so there is no link power or path loss."
    if summary.sweeps and summary.range_hz:
        low, high = (f"{hz / 1e6:.6g}" for hz in summary.range_hz)
        yield f"{count(summary.sweeps, 'sweep')} from {low} to {high} MHz."
    if summary.packets or summary.los_s or summary.nlos_s:
        yield (
            f"LOS {_seconds(summary.los_s)}, NLOS {_seconds(summary.nlos_s)}, "
            f"unlabelled {_seconds(summary.unlabelled_s)}."
        )
    if summary.distance_m:
        nearest_m, farthest_m = summary.distance_m
        source = f", measured from {marks_from}" if marks_from else ""
        yield f"Marks from {nearest_m:.3g} to {farthest_m:.3g} m{source}."
    yield f"{count(len(summary.gaps), 'gap')}." if summary.gaps else "No gaps."
    if unheard_s := sum(g.end_s - g.start_s for g in summary.gaps if g.cause == Gap.NOT_HEARD):
        yield f"The transmitter was not heard for {_seconds(unheard_s)}."


def _missing(summary: Summary, info: WalkInfo) -> Iterator[Finding]:
    if not summary.packets and not summary.sweeps:
        yield Finding("Nothing was captured. Check the instruments, and walk again.", Grade.REDO)
        return
    if summary.packets and not summary.usable:
        yield Finding("No packet is from the chosen transmitter. Choose another.", Grade.REDO)
    for stream, captured in [(Stream.CSI, summary.packets), (Stream.SPECTRUM, summary.sweeps)]:
        if stream in info.instruments and not captured:
            text = f"The {_SOURCES[stream]} gave nothing. Check it, and walk again."
            yield Finding(text, Grade.REDO)


def _gaps(summary: Summary) -> Iterator[Finding]:
    """A transmitter that was not heard is a measurement. Any other gap is a loss."""
    for stream, source in _SOURCES.items():
        gaps = [gap for gap in summary.gaps if gap.stream == stream and gap.cause != Gap.NOT_HEARD]
        if not gaps:
            continue
        lost_s, longest = covered_s(gaps), max(gaps, key=lambda gap: gap.end_s - gap.start_s)
        redo = lost_s > REDO_GAP_SHARE * summary.seconds
        yield Finding(
            f"The {source}'s data is missing for {_seconds(lost_s)}"
            + (f" in {len(gaps):,} gaps, the longest" if len(gaps) > 1 else ",")
            + f" at {clock(longest.start_s)} ({longest.cause}). "
            + ("Walk again." if redo else "Walk that part again if it matters."),
            Grade.REDO if redo else Grade.CHECK,
        )


def _reception(summary: Summary, info: WalkInfo) -> Iterator[Finding]:
    if not summary.usable:
        return
    reception = Reception(summary.rate_hz, summary.usable, summary.with_csi, summary.lost)
    if reception.short_of_csi:
        yield Finding(
            f"{reception.csi_share:.0%} of the packets carry CSI. "
            "The transmitter must send 802.11n packets.",
            Grade.CHECK if summary.with_csi else Grade.REDO,
        )
    if summary.frozen:
        text = "The CSI is frozen, and cannot be used. Restart the radio, and walk again."
        yield Finding(text, Grade.REDO)
    if reception.lossy:
        lost = f"{reception.loss:.0%} of the packets were lost."
        yield Finding(f"{lost} Try a quieter channel.{_baud_advice(info)}")
    if summary.heard_s and reception.slow:
        arrived = f"Only {summary.rate_hz:.3g} packets/s arrived."
        yield Finding(f"{arrived} Set the transmitter to about 100.{_baud_advice(info)}")


def _baud_advice(info: WalkInfo) -> str:
    from sightwalk.core.radios.registry import radio_named  # loading every radio would slow `info`

    is_serial = bool(radio_named(info.radio).bauds)
    return " Pre-flight says if the baud rate is the cause." if is_serial else ""


def _missed_presses(
    summary: Summary, disagreements: Sequence[tuple[float, float]]
) -> Iterator[Finding]:
    repeats = [
        f"{label.word} at {clock(first_s)} and {clock(second_s)}"
        for first_s, second_s, label in summary.repeated_presses
        if second_s - first_s > DOUBLE_PRESS_S
    ]
    if repeats:
        yield Finding(
            f"The same label was pressed twice in a row: {_first_few(repeats)}. "
            "If a press was missed in between, correct it in Review.",
        )
    sustained = [(start, end) for start, end in disagreements if end - start >= SUSTAINED_S]
    if sustained:
        where = _first_few([f"from {clock(start)} to {clock(end)}" for start, end in sustained])
        yield Finding(
            f"The model disagreed with your label {where}. "
            "Either may be wrong: press D in Review to look.",
        )


def _annotation(summary: Summary) -> Iterator[Finding]:
    if summary.with_csi and summary.unlabelled_s > MAX_UNLABELLED_SHARE * summary.seconds:
        yield Finding(
            f"{summary.unlabelled_s / summary.seconds:.0%} is unlabelled, and cannot be trained "
            "on. Label it in Review.",
        )
    if summary.distance_m and summary.distance_m[1] < MIN_DISTANCE_RATIO * summary.distance_m[0]:
        yield Finding(
            "The marks are too close together for a path-loss fit of this walk alone. "
            "Add points nearer and farther.",
        )


def _first_few(places: Sequence[str]) -> str:
    more = len(places) - MAX_PLACES
    return ", ".join(places[:MAX_PLACES]) + (f" and {more:,} more" if more > 0 else "")


def _seconds(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{round(seconds, 1):g} s"
