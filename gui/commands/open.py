"""`sightwalk` with no command: the window."""

import gc
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output
from sightwalk.core.errors import SightwalkError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help="a campaign, a walk or a floor plan"
    )
    sources = "esp32:PORT, a device, udp://HOST:PORT, tcp://HOST:PORT, or a file to replay"
    parser.add_argument("--csi", default="", metavar="SOURCE", help=sources)
    parser.add_argument("--analyzer", default="", metavar="SOURCE", help="a serial port, or a file")
    parser.add_argument("--record", action="store_true", help="start a walk at once")


def run(arguments: Namespace) -> Output:
    from sightwalk.core.capture.setup import Setup
    from sightwalk.core.walks.paths import journal_path

    path = arguments.path
    if path and not path.exists() and not journal_path(path).exists():
        raise SightwalkError(f"{path} is no command, folder or file. See sightwalk --help.")
    gc.disable()  # imports leave no garbage, yet would set off many collections
    from sightwalk.gui.application import run_window
    from sightwalk.gui.services.settings import Settings

    gc.enable()
    setup = (
        Setup(arguments.csi, arguments.analyzer) if arguments.csi or arguments.analyzer else None
    )
    run_window(Settings(), lambda window: window.begin(path, setup, record=arguments.record))
    return Output()
