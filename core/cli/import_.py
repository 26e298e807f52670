"""`sightwalk import`: convert a log or a spectrum file to a walk."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from sightwalk.core.cli.output import Output, add_output, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.formats.files import read_file
from sightwalk.core.storage import check_writable
from sightwalk.core.walks.walk_file import write_walk


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSI log or a spectrum file")
    add_output(parser, "WALK", "the walk to write, such as walk.h5")
    parser.add_argument("--site", default="", help="where it was recorded")


def run(arguments: Namespace) -> Output:
    output: Path = arguments.output
    check_writable(output, force=arguments.force)
    if output.suffix.lower() in {".csv", ".npz", ".mat", ".dat"}:
        raise SightwalkError(f"Cannot import to {output}. End its name with .h5, or use export.")
    walk = read_file(arguments.file)
    if arguments.site:
        walk = replace(walk, info=replace(walk.info, site=arguments.site))
    write_walk(output, walk, force=arguments.force)
    for warning in walk.info.warnings:
        tell(warning)
    packets, sweeps = len(walk.packets), len(walk.sweeps)
    return Output(
        f"Wrote {output}: {walk.duration_s:.1f} s, {packets:,} packets, {sweeps:,} sweeps.",
        {
            "walk": output,
            "seconds": walk.duration_s,
            "csi": {"packets": packets},
            "spectrum": {"sweeps": sweeps},
            "warnings": walk.info.warnings,
        },
    )
