"""`sightwalk export`: a walk to a file for other programs, or a campaign to a hand-over."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output, add_output, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.radios.radio import BYTE_ORDERS
from sightwalk.core.walks.campaign.handover import AddFiles, hand_over
from sightwalk.core.walks.campaign.masking import Mask
from sightwalk.core.walks.export import FORMATS, export_walk
from sightwalk.core.walks.opening import open_walks
from sightwalk.core.walks.paths import SUFFIX
from sightwalk.core.wording import count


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


def run(arguments: Namespace, add_files: AddFiles = lambda folder, missing: None) -> Output:
    output: Path = arguments.output
    # "Plant 2.1" is a folder, and "walk.xlsx" or "walk.h5" a mistake.
    is_file_name = output.suffix[1:].isalpha() or output.suffix.lower() == SUFFIX
    if output.is_dir() or not is_file_name:
        done = hand_over(
            arguments.path,
            output,
            mask_addresses=arguments.mask,
            suffix=f".{arguments.format or 'csv'}",
            byte_order=arguments.byte_order,
            add_files=add_files,
            progress=lambda step, steps: tell(f"{step / steps:4.0%} written"),
            force=arguments.force,
        )
        text = f"Wrote {output}: {count(len(done.walks), 'walk')}, with tables and checksums."
        return Output(text, {"folder": output, "walks": done.walks}, inputs=done.inputs)
    return _export_one(arguments)


def _export_one(arguments: Namespace) -> Output:
    output: Path = arguments.output
    selection = open_walks(arguments.path)
    if len(selection) > 1:
        raise SightwalkError(
            f"{arguments.path} has {len(selection)} walks, and a file holds one. "
            "Give one walk, or a new folder as OUT with --format."
        )
    if arguments.format and output.suffix.lower() != f".{arguments.format}":
        raise SightwalkError(f"{output} is not a .{arguments.format} file. Leave out --format.")
    walk = selection[0]
    if arguments.mask:
        mask = Mask()
        mask.learn(walk)
        walk = mask.walk(walk)
    files = export_walk(walk, output, force=arguments.force, byte_order=arguments.byte_order)
    text = "\n".join(f"Wrote {file}" for file in files)
    return Output(text, {"files": files}, inputs=selection.inputs)
