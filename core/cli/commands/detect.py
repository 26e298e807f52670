"""`detect`: name the devices on the air in each recording, with their powers."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from sightwalk.core.charts import Chart
from sightwalk.core.cli.command import Output, add_paths, add_plot, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.detecting import DEFAULT_METHOD, METHODS, Method, make_method
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.interference.results import FALSE_ALARM_RATE, WINDOW_S, History, devices_table
from sightwalk.core.interference.windows import sweeps_of
from sightwalk.core.measurements import Walk
from sightwalk.core.walks.opening import open_walks

MAX_FIGURES = 6


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument("--library", required=True, type=Path, metavar="LIB", help="made by learn")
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
    if arguments.last_layer and not arguments.method.startswith("cnn"):
        raise SightwalkError("--last-layer needs a CNN. Add --method cnn-softmax.")
    library = load_library(arguments.library)
    methods: dict[bytes, Method] = {}

    def survey(walk: Walk) -> tuple[History, Method]:
        if (key := sweeps_of(walk).frequency_hz.tobytes()) not in methods:
            methods[key] = _method(library, walk, arguments)
        return methods[key].survey(walk.sweeps), methods[key]

    selection = open_walks(arguments.paths)
    files, histories, figures = [], [], list[Chart]()
    for walk, (history, method) in selection.each(survey):
        unit = walk.info.spectrum_unit
        files.append(
            {"file": walk.path, "unit": unit, **_keys(history), "left_out": method.left_out}
        )
        histories.append((str(walk.path), history, unit))
        if len(figures) < MAX_FIGURES:
            figures.append(replace(history.chart(unit), title=walk.name))
    data = {"method": arguments.method, "files": files}
    return Output(str(devices_table(histories)), data, figures, inputs=selection.inputs)


def _method(library: Library, walk: Walk, arguments: Namespace) -> Method:
    frequency_hz, rate = walk.sweeps.frequency_hz, arguments.false_alarm_rate
    method = make_method(arguments.method, library, frequency_hz, rate, added=arguments.last_layer)
    generic = [name for name in method.left_out if library[name].generic]
    for name, reason in method.left_out.items():
        if name not in generic:
            tell(f"Left out: {reason}")
    if generic:
        tell(f"Left out: {len(generic)} of the generic signatures. {method.left_out[generic[0]]}")
    return method


def _keys(history: History) -> dict[str, Any]:
    unknown = history.unknown
    return {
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
        "unknown": unknown and {k: getattr(unknown, k) for k in ("power_dbm", "low_hz", "high_hz")},
        "weakest_dbm": {device.name: device.weakest_dbm for device in history.devices},
    }


def probability(text: str) -> float:
    rate = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 < rate <= 0.5:
        raise ArgumentTypeError(f"{text} is not a rate over 0 and up to 0.5, such as 0.05 or 5%")
    return rate
