"""The names of a walk's files, which must be plain file names on every system."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from sightwalk.core.errors import StorageError

SUFFIX = ".h5"
JOURNAL_SUFFIX = ".journal"
RECORD_FILE = "sightwalk-campaign.record"  # its track record
CHECKSUMS, INDEX, MAPS = "SHA256SUMS", "index.csv", "maps"  # of a hand-over
RESULT_TABLES = "verdicts.csv", "devices.csv", "channels.csv", "stops.csv", "fits.csv"  # likewise
MAX_NAME_BYTES = 255  # on the usual file systems
MAX_TYPED_NAME_BYTES = 120  # a judgement: it leaves room for the endings of sidecars
_BARRED = '<>:"/\\|?*'
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\..*)?", re.I)
_NUMBERED = re.compile(r"walk ([0-9]{1,9})(?![0-9])", re.I)


def journal_path(walk_path: Path) -> Path:
    return beside(walk_path, JOURNAL_SUFFIX)


def edits_path(walk_path: Path) -> Path:
    return beside(walk_path.resolve(), ".edits")


def own_files(walk_path: Path) -> list[Path]:
    """Give those that exist of a walk's file and its two journals."""
    return [*filter(os.path.lexists, (walk_path, journal_path(walk_path), edits_path(walk_path)))]


def own_name(path: Path) -> Path:
    """A walk goes by its own name even while it exists only as a journal."""
    return path.with_suffix("") if path.suffix == JOURNAL_SUFFIX else path


def expanded(path: Path | str) -> Path:
    """Take a leading ~ as a shell does. Path.expanduser would refuse a file named ~walk.h5."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def absolute(path: Path) -> Path:
    """Make a path absolute, keeping the name of a link to a file."""
    return path.parent.resolve() / path.name


def beside(walk_path: Path, ending: str) -> Path:
    """Name a file after a walk. Where there is no room, a digest replaces the end of its stem."""
    return with_fitting_stem(walk_path, walk_path.suffix + ending)


def with_fitting_stem(path: Path, ending: str) -> Path:
    """Put `ending` in place of the suffix, within the file system's limit on a name."""
    stem = path.stem
    if len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
        ending = f"~{zlib.crc32(os.fsencode(path.name)):08x}{ending[-MAX_NAME_BYTES // 2 :]}"
        while stem and len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
            stem = stem[:-1]
    return path.with_name(stem + ending)


def alternatives(name: str) -> Iterator[str]:
    """Give NAME, and then NAME (2) and so on without end, for when a name is taken."""
    return chain([name], (f"{name} ({number})" for number in count(2)))


def numbered(number: int) -> str:
    return f"walk {number:03}"


def highest_number(names: Iterable[str]) -> int:
    return max((int(found[1]) for found in map(_NUMBERED.match, names) if found), default=0)


def checked_name(typed: str) -> str:
    """Give a name without the spaces around it, or say why it cannot be one."""
    name = typed.strip()
    if not name:
        raise StorageError("A name cannot be empty. Type one.")
    if any(c in _BARRED or unicodedata.category(c) in {"Cc", "Cs", "Zl", "Zp"} for c in name):
        raise StorageError(f"A name cannot hold {' '.join(_BARRED)} or a line break. Leave it out.")
    if name.startswith(".") or name.endswith("."):
        raise StorageError("A name cannot start or end with a full stop. Leave it out.")
    if _RESERVED.fullmatch(name):
        raise StorageError(f"Windows cannot open a file named {name}. Choose another name.")
    if len(name.encode()) > MAX_TYPED_NAME_BYTES:
        raise StorageError("That name is too long. Shorten it, and put the rest in the note.")
    return name


def folded(name: str) -> str:
    """Reduce a name to what tells it from others on Windows, macOS and memory sticks."""
    return unicodedata.normalize("NFC", name).casefold()
