"""`map`: a power over a floor, with the 90% interval of a reading at each place."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from sightwalk.core.cli.command import Output, add_plot
from sightwalk.core.errors import SightwalkError
from sightwalk.core.formats.survey_table import read_places
from sightwalk.core.maps.mapping import power_map
from sightwalk.core.maps.results import LayerMap
from sightwalk.core.storage import check_not_input, check_writable, written_whole


def add_arguments(parser: ArgumentParser) -> None:
    parser.description = "Map the link's RSSI, a device's NNLS power, or a table of places."
    add_source(parser, "x_m,y_m,power_dbm,low_dbm,high_dbm, on a grid near the route")
    parser.add_argument(
        "--at", type=Path, metavar="TABLE", help="give the power at its x_m,y_m instead of a grid"
    )


def run(arguments: Namespace) -> Output:
    xy_m = read_places(arguments.at) if arguments.at else None
    found = mapped(arguments)
    write_table(arguments, found, lambda: found.csv(xy_m))
    keys = {
        "places": found.places,
        "heard": found.heard,
        "unit": found.unit,
        "advice": found.advice,
    }
    text = str(found)
    if xy_m is not None and not arguments.output:
        columns = dict(zip(["power_dbm", "low_dbm", "high_dbm"], found.at(*xy_m.T), strict=False))
        keys |= {"at": {"x_m": xy_m[:, 0], "y_m": xy_m[:, 1], **columns}}
        text = "\n".join(found.csv(xy_m).decode().splitlines())
    return Output(text, keys, found.figures() if arguments.plot else (), inputs=found.inputs)


def add_source(parser: ArgumentParser, table: str) -> None:
    """Add the arguments that `locate` has too."""
    add = parser.add_argument
    add(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a walk, a folder of them, or a table of x_m,y_m,power_dbm (blank: not heard)",
    )
    add("--library", type=Path, metavar="LIB", help="to measure by (default: the campaign's)")
    add("--device", default="", metavar="NAME", help="a device; or unknown, 'unknown 2' and so on")
    add(
        "--transmitter", default="", metavar="MAC", help="a Wi-Fi transmitter other than the link's"
    )
    add("--floor", metavar="NAME", help="of several (default: the one that was walked longest)")
    add("-o", "--output", type=Path, metavar="CSV", help=f"write {table}")
    add_plot(parser)


def mapped(arguments: Namespace) -> LayerMap:
    if arguments.output:
        check_writable(arguments.output, force=arguments.force)
    if arguments.library and not arguments.device:
        raise SightwalkError("Give --device with --library, or neither for the link's RSSI.")
    return power_map(
        arguments.paths,
        arguments.library,
        arguments.device,
        transmitter=arguments.transmitter,
        floor=arguments.floor,
    )


def write_table(arguments: Namespace, found: LayerMap, content: Callable[[], bytes]) -> None:
    if arguments.output:
        check_not_input(arguments.output, found.inputs.used)
        with written_whole(arguments.output, force=arguments.force) as draft:
            draft.write_bytes(content())
