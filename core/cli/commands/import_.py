"""`sightwalk import`: convert logs and spectrum files to walks."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sightwalk.core.cli.command import Output, add_output, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.live.marks_from import named
from sightwalk.core.walks.importing import Imported, Stated, import_file, import_files
from sightwalk.core.walks.paths import SUFFIX
from sightwalk.core.wording import count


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
        type=named,
        metavar="link|DEVICE",
        help="what its distances are measured from",
    )


def run(arguments: Namespace) -> Output:
    paths: list[Path] = arguments.paths
    output: Path = arguments.output
    stated = Stated(arguments.site, arguments.marks_from)
    if len(paths) == 1 and not paths[0].is_dir() and not output.is_dir():
        made = import_file(paths[0], output, stated, force=arguments.force)
        for warning in made.warnings:
            tell(warning)
        return Output(_said(made), {**_keys(made), "skipped": []})
    if not output.is_dir() and (output.exists() or output.suffix.lower() == SUFFIX):
        raise SightwalkError(f"Each file becomes a walk of its own. Give a folder, not {output}.")
    walks, inputs = import_files(
        paths,
        output,
        stated,
        force=arguments.force,
        progress=lambda done, total, file: tell(f"{done + 1} of {total}: {file}"),
    )
    total = f"Imported {count(len(walks), 'walk')} into {output}; skipped {len(inputs.skipped):,}."
    return Output(
        "\n".join([*map(_said, walks), total]),
        {"folder": output, "walks": [{"file": walk.source, **_keys(walk)} for walk in walks]},
        inputs=inputs,
    )


def _said(made: Imported) -> str:
    held = f"{made.packets:,} packets, {made.sweeps:,} sweeps"
    return f"Wrote {made.path}: {made.seconds:.1f} s, {held}."


def _keys(made: Imported) -> dict[str, Any]:
    return {
        "walk": made.path,
        "seconds": made.seconds,
        "csi": {"packets": made.packets},
        "spectrum": {"sweeps": made.sweeps},
        "warnings": made.warnings,
    }
