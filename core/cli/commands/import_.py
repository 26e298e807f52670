"""`sightwalk import`: convert logs and spectrum files to walks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sightwalk.core.cli.command import Output, add_output, tell
from sightwalk.core.walks.importing import Imported, import_walks


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a CSI log or a spectrum file, or a folder of them",
    )
    add_output(parser, "OUT", "the walk to write, such as walk.h5; or a folder for many")
    parser.add_argument("--site", default="", help="where it was recorded")
    parser.add_argument(
        "--marks-from",
        metavar="link|DEVICE",
        help="what its distances are measured from",
    )
    parser.add_argument("--floor", default="", help="whose plan its route is on")


def run(arguments: Namespace) -> Output:
    result = import_walks(
        arguments.paths,
        arguments.output,
        site=arguments.site,
        marks_from=arguments.marks_from,
        floor=arguments.floor,
        force=arguments.force,
        progress=lambda done, total, file: tell(f"{done + 1} of {total}: {file}"),
    )
    if result.folder:
        walks = [{"file": walk.source, **_keys(walk)} for walk in result.walks]
        return Output(str(result), {"folder": result.folder, "walks": walks}, inputs=result.inputs)
    tell(*result.walks[0].warnings)
    return Output(str(result), {**_keys(result.walks[0]), "skipped": []})


def _keys(made: Imported) -> dict[str, Any]:
    return {
        "walk": made.path,
        "seconds": made.seconds,
        "csi": {"packets": made.packets},
        "spectrum": {"sweeps": made.sweeps},
        "warnings": made.warnings,
    }
