"""The options that choose and set instruments, for the commands that open them."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from sightwalk.core.capture.setup import BANDS, RESOLUTIONS_KHZ, Setup, SweepSettings
from sightwalk.core.cli.command import positive
from sightwalk.core.measurements import parse_address
from sightwalk.core.radios.registry import RADIOS


def add_instruments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    ports = ", ".join(radio.port_example for radio in RADIOS if radio.port_example)
    add(
        "--csi",
        default="",
        metavar="SOURCE",
        help=f"{ports}, udp://HOST:PORT or tcp://HOST:PORT to listen on, or a file to replay",
    )
    add(
        "--analyzer",
        default="",
        metavar="SOURCE",
        help="a serial port, which may start with rfexplorer: or tinysa:, or a file to replay",
    )
    add("--transmitter", metavar="MAC", help="the one to analyse (default: the one heard most)")
    add(
        "--range",
        nargs=2,
        type=positive(float),
        metavar=("START", "STOP"),
        help="sweep, in MHz (default: an RF Explorer's own; 2400 2485 otherwise)",
    )
    add("--points", type=positive(int), metavar="N", help="in a sweep, where that can be set")
    choices = ", ".join(f"{khz:g}" for khz in RESOLUTIONS_KHZ)
    add("--resolution", type=positive(float), metavar="KHZ", help=f"of a tinySA: {choices}")


def chosen_setup(arguments: Namespace) -> Setup:
    sweep = None
    if arguments.range or arguments.points or arguments.resolution:
        start_mhz, stop_mhz = arguments.range or (0, 0)
        band = SweepSettings(start_mhz * 1e6, stop_mhz * 1e6) if start_mhz else BANDS["2.4 GHz"]
        sweep = replace(band, points=arguments.points, resolution_khz=arguments.resolution)
    transmitter = parse_address(arguments.transmitter) if arguments.transmitter else None
    return Setup(arguments.csi, arguments.analyzer, sweep, transmitter)
