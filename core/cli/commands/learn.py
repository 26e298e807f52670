"""`learn`: add a device, or what is normally on the air, to a signature library."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output, add_plot, tell
from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.library_file import change_library
from sightwalk.core.interference.signatures.signature import Signature
from sightwalk.core.interference.windows import sweeps_of, with_sweeps
from sightwalk.core.measurements import Unit, Walk
from sightwalk.core.storage import check_writable
from sightwalk.core.walks.opening import Selection, open_walks
from sightwalk.core.wording import count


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
        help=f"the device's name, then about {REFERENCE_S:.0f} s of it alone and close by",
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
    from sightwalk.core.interference.learning import confusable

    path: Path = arguments.library
    check_writable(path, force=True)
    on, off = _recordings(arguments)
    old = set[Signature]()

    def learn(library: Library) -> Library:
        old.update(library.signatures, library.backgrounds)
        library = library.merged(Library.generic()) if arguments.generic else library
        if arguments.background:
            return _with_backgrounds(library, on)
        return _with_device(library, on, off, arguments) if arguments.words else library

    library = change_library(path, learn)
    new = [s for s in (*library.signatures, *library.backgrounds) if s not in old]
    concerned = {s.name for s in (library.signatures if arguments.background else new)}
    warnings = [w for name, said in confusable(library).items() if name in concerned for w in said]
    for warning in warnings:
        tell(warning)
    devices, backgrounds = len(library.signatures), len(library.backgrounds)
    calibrated = all(walk.info.spectrum_unit == Unit.DBM for walk in on)
    return Output(
        f"{path} holds {count(devices, 'device')} and "
        f"{count(backgrounds, 'background recording')}.",
        {"devices": library.names, "backgrounds": backgrounds, "warnings": warnings},
        [each.chart(Unit.DBM if calibrated else Unit.DB) for each in (new or [*old])[-4:]],
        inputs=on.inputs + off.inputs,
    )


def _recordings(arguments: Namespace) -> tuple[Selection, Selection]:
    """Select what is to be learned, and the same spot with the device off."""
    if arguments.background:
        if not arguments.words or arguments.off:
            raise SightwalkError("Give --background one or more recordings, and no --off.")
        return open_walks(arguments.words), Selection()
    if len(arguments.words) < 2 and (arguments.words or not arguments.generic):
        raise SightwalkError("Give the device's name and then its recording, or use --background.")
    return open_walks(arguments.words[1:]), open_walks(arguments.off or [])


def _with_backgrounds(library: Library, selection: Selection) -> Library:
    def learned(walk: Walk) -> Library:
        simulated = walk.info.simulated
        return Library().with_background(sweeps_of(walk), simulated=simulated, source=walk.name)

    for _, background in selection.each(learned):
        library = library.merged(background)
    return library


def _with_device(library: Library, on: Selection, off: Selection, arguments: Namespace) -> Library:
    name = arguments.words[0]
    if name in library and not arguments.force:
        raise StorageError(
            f"{arguments.library} already has {name!r}. Choose another name, or pass --force to "
            "replace it."
        )
    walks = list(with_sweeps(on))
    return library.with_device(
        name,
        [walk.sweeps for walk in walks],
        off=[walk.sweeps for walk in with_sweeps(off)],
        replace_existing=True,
        simulated=any(walk.info.simulated for walk in walks),
        source=", ".join(walk.name for walk in walks),
    )
