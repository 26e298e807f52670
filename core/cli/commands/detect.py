"""`detect`: list the devices and the unknowns in each recording, and rank the Wi-Fi channels."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from shlex import quote
from typing import Any

from sightwalk.core.cli.command import Output, add_paths, add_plot, tell
from sightwalk.core.interference.channel_use import overlapping, ranked, recommended
from sightwalk.core.interference.detecting import (
    DEFAULT_METHOD,
    MAX_FALSE_ALARM_RATE,
    METHODS,
    detect,
)
from sightwalk.core.interference.results import FALSE_ALARM_RATE, WINDOW_S, History
from sightwalk.core.walks.campaign.campaign import Campaign

_UNKNOWN_KEYS = ("name", "kind", "low_hz", "high_hz", "power_dbm", "share_of_time")


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument(
        "--library",
        type=Path,
        metavar="LIB",
        help="made by learn; without it, all but Wi-Fi is listed as unknown",
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=DEFAULT_METHOD,
        metavar="M",
        help="; ".join(f"{name}: {meaning}" for name, meaning in METHODS.items()),
    )
    parser.add_argument(
        "--false-alarm-rate",
        type=probability,
        default=FALSE_ALARM_RATE,
        metavar="P",
        help=f"of naming a device in {WINDOW_S:.0f} s that hold none (default %(default)s)",
    )
    parser.add_argument(
        "--last-layer",
        default="",
        metavar="NAME",
        help="train a CNN without this device, then add it by retraining the last layer alone",
    )
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    found = detect(
        arguments.paths,
        arguments.library,
        method=arguments.method,
        false_alarm_rate=arguments.false_alarm_rate,
        last_layer=arguments.last_layer,
    )
    tell(*found.warnings)
    own = Campaign.of(found.inputs.used[0]).library_path
    if not arguments.library and own.exists():
        tell(f"No library was used. To name the campaign's devices: --library {quote(str(own))}")
    table, *rest = map(str, found.findings())
    text = [table, "\n".join(rest)] if rest else [table]
    data = {"method": arguments.method, "files": [*map(_keys, found.inputs.used, found.histories)]}
    return Output("\n\n".join(text), data, found.figures(), inputs=found.inputs)


def _keys(file: Path, history: History) -> dict[str, Any]:
    unknowns = [{key: getattr(each, key) for key in _UNKNOWN_KEYS} for each in history.unknowns]
    best = recommended(history.channels)
    return {
        "file": file,
        "unit": history.unit,
        "devices": [
            {
                "name": device.name,
                "power_dbm": device.power_dbm,
                "generic": device.generic,
                "share_of_time": history.share_of_time(device.name),
                "evidence": device.evidence,
            }
            for device in history.present
        ],
        "unknown": unknowns[0] if unknowns else None,
        "unknowns": unknowns,
        "channels": [
            {
                "channel": use.channel.number,
                "band": use.channel.band,
                "centre_mhz": use.channel.centre_mhz,
                "busy_share": use.busy_share,
                "interference_dbm": use.interference_dbm,
                "interferers": [each.name for each in overlapping(history, use.channel)],
            }
            for use in ranked(history.channels)
        ],
        "recommended_channel": best and best.channel.number,
        "link_channel": history.link and history.link.number,
        "weakest_dbm": {device.name: device.weakest_dbm for device in history.devices},
        "left_out": history.left_out,
    }


def probability(text: str) -> float:
    rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < rate <= MAX_FALSE_ALARM_RATE:
        raise ArgumentTypeError(f"{text} is not a rate over 0 and up to 0.5, such as 0.05 or 5%")
    return rate
