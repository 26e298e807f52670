"""`detect`: name the devices on the air in each recording, with their powers."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.output import Output, add_paths, add_plot
from sightwalk.core.interference.library_file import load_library
from sightwalk.core.interference.recordings import open_recordings


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    parser.add_argument("--library", required=True, type=Path, metavar="LIB", help="made by learn")
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    from sightwalk.core.interference.detector import detectors_of

    detector_for = detectors_of(load_library(arguments.library))
    found = [
        (w, detector_for(w.sweeps.frequency_hz).survey(w.sweeps))
        for w in open_recordings(arguments.paths)
    ]
    return Output(
        "",
        {
            "files": [
                {
                    "file": w.path,
                    "devices": [{"name": d.name, "power_dbm": d.power_dbm} for d in h.present],
                }
                for w, h in found
            ]
        },
    )
