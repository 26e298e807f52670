"""`export`: a walk to a file for other programs, or a campaign to a hand-over."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output, add_output, tell
from sightwalk.core.radios.radio import BYTE_ORDERS
from sightwalk.core.walks.export import FORMATS
from sightwalk.gui.api import export


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH", help="a walk, a log, or a campaign")
    add_output(
        parser, "OUT", f"a file ending in {', '.join(FORMATS)}, or a new folder for a hand-over"
    )
    parser.add_argument("--mask", action="store_true", help="replace every MAC address")
    parser.add_argument(
        "--format",
        choices=[suffix[1:] for suffix in FORMATS],
        help="what a hand-over holds beside each walk (default: csv)",
    )
    parser.add_argument(
        "--byte-order",
        choices=BYTE_ORDERS,
        default="little",
        help="of a .dat log: little for a PC's tools, big for the tool's MATLAB script",
    )


def run(arguments: Namespace) -> Output:
    done = export(
        arguments.path,
        arguments.output,
        mask=arguments.mask,
        format=arguments.format,
        byte_order=arguments.byte_order,
        progress=lambda step, steps: tell(f"{step / steps:4.0%} written"),
        force=arguments.force,
    )
    data = {"folder": done.folder, "walks": done.files} if done.folder else {"files": done.files}
    return Output(str(done), data, inputs=done.inputs)
