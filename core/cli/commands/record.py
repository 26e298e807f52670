"""`sightwalk record`: a walk with no window and no pre-flight."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path

from sightwalk.core.cli.command import Output, add_output, positive, tell
from sightwalk.core.cli.instruments import add_instruments, chosen_setup
from sightwalk.core.errors import InstrumentError, SightwalkError
from sightwalk.core.live.console import ConsoleRecording
from sightwalk.core.live.marks_from import is_measured
from sightwalk.core.measurements import MarksFrom, WalkInfo
from sightwalk.core.walks.campaign_file import nearest_plan
from sightwalk.core.walks.catalogue.recordings import planned_transmitter
from sightwalk.core.walks.floor_plans import FloorPlan, floor_plan_named
from sightwalk.core.wording import count


def add_arguments(parser: ArgumentParser) -> None:
    add_instruments(parser)
    parser.add_argument(
        "--seconds", type=positive(float), default=inf, metavar="N", help="default: until Ctrl+C"
    )
    parser.add_argument("--site", default="", help="where the walk is made")
    parser.add_argument(
        "--marks-from",
        type=_marks_from,
        metavar="link|DEVICE",
        help="what its distances are measured from: the link's transmitter, or a device's name",
    )
    points = parser.add_mutually_exclusive_group()
    points.add_argument(
        "--floor",
        metavar="NAME",
        help="step through the stops planned on this floor of the campaign",
    )
    points.add_argument(
        "--distances",
        nargs="+",
        type=positive(float),
        metavar="M",
        help="the points to stop at, in metres and in order (default: the campaign's)",
    )
    parser.add_argument(
        "--dwell",
        type=positive(float),
        metavar="SECONDS",
        help="how long to stand at each point (default: the campaign's, or 10)",
    )
    add_output(parser, "WALK", "the walk to write")


def run(arguments: Namespace) -> Output:
    setup = chosen_setup(arguments)
    if not setup.has_source:
        raise InstrumentError("There is nothing to record. Give --csi, --analyzer or both.")
    setup = replace(setup, transmitter=setup.transmitter or planned_transmitter(arguments.output))
    marks_from: MarksFrom | None = arguments.marks_from
    if marks_from and not is_measured(marks_from, setup):
        needed = "--analyzer" if marks_from.device else "--csi"
        raise InstrumentError(f"Nothing here measures {marks_from}. Give {needed} too.")
    recording, plan = ConsoleRecording(_tell_if_heard, _echo), nearest_plan(arguments.output)
    recording.annotations.plan(
        arguments.distances or plan.points_m, arguments.dwell or plan.dwell_s
    )
    if arguments.floor:
        recording.annotations.use_floor(_floor_with_stops(arguments.output, arguments.floor))
    path = recording.run(
        setup,
        arguments.output,
        WalkInfo(site=arguments.site, marks_from=marks_from),
        arguments.seconds,
        force=arguments.force,
    )
    csi, spectrum = recording.health.csi, recording.health.spectrum
    text = (
        f"{path}: {recording.duration_s:,.1f} s, {count(csi.received, 'packet')} "
        f"({csi.lost:,} lost), {count(spectrum.received, 'sweep')}"
    )
    text += f", {count(rejects, 'reject')}" if (rejects := csi.rejects + spectrum.rejects) else ""
    for host, times in csi.other_hosts.items():
        text += f"\nTurned away {host} {count(times, 'time')}."
    data = {
        "file": path,
        "seconds": recording.duration_s,
        "csi": {
            "packets": csi.received,
            "lost": csi.lost,
            "rejects": csi.rejects,
            "other_hosts": csi.other_hosts,
        },
        "spectrum": {"sweeps": spectrum.received, "rejects": spectrum.rejects},
    }
    return Output(text, data)


def _floor_with_stops(walk_path: Path, name: str) -> FloorPlan:
    floor = floor_plan_named(walk_path, name)
    if not floor.stops:
        raise SightwalkError(f"No stops are planned on {name}. Plan them on the Map screen first.")
    return floor


def _marks_from(text: str) -> MarksFrom:
    if not text.strip():
        raise ArgumentTypeError("give link, or the name of a device")
    return MarksFrom.named(text)


def _tell_if_heard(message: str) -> None:
    with suppress(OSError):  # a closed terminal is no reason to lose the walk
        tell(message)


def _echo(text: str) -> None:
    with suppress(OSError):
        if sys.stderr.isatty():
            print(text, end="", file=sys.stderr, flush=True)
