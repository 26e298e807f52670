"""`learn`: add a device, or what is normally on the air, to a signature library."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.output import Output, add_plot, tell
from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.interference.library import LESSON_S, Library
from sightwalk.core.interference.library_file import load_library, save_library
from sightwalk.core.interference.recordings import open_recordings
from sightwalk.core.storage import check_writable


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s NAME PATH... --library LIB [--off PATH]\n"
        "       %(prog)s --background PATH... --library LIB\n"
        "       %(prog)s --generic --library LIB"
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="NAME PATH",
        help=f"the device's name, then about {LESSON_S:.0f} s of it alone and close by",
    )
    parser.add_argument(
        "--library", required=True, type=Path, metavar="LIB", help="made if it does not exist"
    )
    parser.add_argument(
        "--background", action="store_true", help="the paths hold what is normally on the air"
    )
    parser.add_argument(
        "--off", type=Path, metavar="PATH", help="the same spot with the device off"
    )
    parser.add_argument(
        "--generic", action="store_true", help="add the Wi-Fi, Zigbee and Bluetooth signatures"
    )
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    from sightwalk.core.interference.confusion import confusable

    path: Path = arguments.library
    check_writable(path, force=True)
    exists = path.exists()
    before = load_library(path) if exists else Library()
    library = before.merged(Library.generic()) if arguments.generic else before
    if arguments.background:
        library = _with_backgrounds(library, arguments)
    elif arguments.words or not arguments.generic:
        library = _with_device(library, arguments)
    save_library(path, library, force=exists)

    old = {*before.signatures, *before.backgrounds}
    new = [s for s in (*library.signatures, *library.backgrounds) if s not in old]
    concerned = {s.name for s in (library.signatures if arguments.background else new)}
    warnings = [w for name, said in confusable(library).items() if name in concerned for w in said]
    for warning in warnings:
        tell(warning)
    devices, backgrounds = len(library.signatures), len(library.backgrounds)
    return Output(
        f"{path} holds {devices} device{'s' * (devices != 1)} and "
        f"{backgrounds} background recording{'s' * (backgrounds != 1)}.",
        {"devices": library.names, "backgrounds": backgrounds, "warnings": warnings},
        [signature.chart() for signature in (new or [*old])[-4:]],
    )


def _with_backgrounds(library: Library, arguments: Namespace) -> Library:
    if not arguments.words or arguments.off:
        raise SightwalkError("Give --background one or more recordings, and no --off.")
    for walk in open_recordings(arguments.words):
        simulated = walk.info.simulated
        library = library.with_background(walk.sweeps, simulated=simulated, source=walk.name)
    return library


def _with_device(library: Library, arguments: Namespace) -> Library:
    if len(arguments.words) < 2:
        raise SightwalkError("Give the device's name and then its recording, or use --background.")
    name, *paths = arguments.words
    if name in library and not arguments.force:
        raise StorageError(
            f"{arguments.library} already has {name!r}. Choose another name, or pass --force to "
            "replace it."
        )
    walks = list(open_recordings(paths))
    return library.with_device(
        name,
        [walk.sweeps for walk in walks],
        off=next(open_recordings([arguments.off])).sweeps if arguments.off else None,
        replace_existing=True,
        simulated=any(walk.info.simulated for walk in walks),
        source=", ".join(walk.name for walk in walks),
    )
