"""`learn`: add a device, or what is normally on the air, to a signature library."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from sightwalk.core.cli.command import Output, add_plot, positive, tell
from sightwalk.core.errors import SightwalkError
from sightwalk.core.interference.detecting import learn_unknown
from sightwalk.core.interference.library import REFERENCE_S, Library
from sightwalk.core.interference.library_file import load_library, save_library
from sightwalk.core.storage import check_writable
from sightwalk.core.system.files import sole_writer
from sightwalk.core.walks.opening import Selection, open_walks


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s NAME PATH... --library LIB [--off PATH]\n"
        "       %(prog)s NAME PATH --unknown N --library LIB\n"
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
        "--unknown",
        type=positive(int),
        metavar="N",
        help="learn only Unknown N, as detect numbers it in this recording with this library",
    )
    parser.add_argument(
        "--generic", action="store_true", help="add the Wi-Fi, Zigbee and Bluetooth signatures"
    )
    add_plot(parser)


def run(arguments: Namespace) -> Output:
    from sightwalk.core.interference.learning import Learned, learn, learn_background  # needs scipy

    path: Path = arguments.library
    check_writable(path, force=True)
    on, off = _recordings(arguments)
    with sole_writer(path):
        library = load_library(path) if path.exists() else Library()
        library = library.merged(Library.generic()) if arguments.generic else library
        if arguments.background:
            learned = learn_background(on, library)
        elif number := arguments.unknown:
            name = arguments.words[0]
            learned = learn_unknown(name, on, library, number=number, force=arguments.force)
        elif arguments.words:
            learned = learn(arguments.words[0], on, library, off=off, force=arguments.force)
        else:
            learned = Learned(library, [s for s in library.signatures if s.generic], on.inputs)
        save_library(path, library := learned.library, force=True)
    tell(*(warnings := learned.warnings))
    data = {"devices": library.names, "backgrounds": len(library.backgrounds), "warnings": warnings}
    text = f"{path} holds {library.summary}."
    if arguments.unknown:  # the numbers shift as the library grows, so say which one it was
        text = f"Learned {learned.added[0].name} from {learned.added[0].source}. {text}"
    return Output(text, data, learned.figures(), inputs=learned.inputs)


def _recordings(arguments: Namespace) -> tuple[Selection, Selection]:
    """Select what is to be learned, and the same spot with the device off."""
    if arguments.unknown and (arguments.background or arguments.off or not arguments.words):
        raise SightwalkError("Give --unknown a name and a recording, and no --off or --background.")
    if arguments.background:
        if not arguments.words or arguments.off:
            raise SightwalkError("Give --background one or more recordings, and no --off.")
        return open_walks(arguments.words), Selection()
    if len(arguments.words) < 2 and (arguments.words or not arguments.generic):
        raise SightwalkError("Give the device's name and then its recording, or use --background.")
    return open_walks(arguments.words[1:]), open_walks(arguments.off or [])
