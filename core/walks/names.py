"""Names for walks that are plain file names on every system they may be handed over to."""

import re
import unicodedata
from collections.abc import Iterable

from sightwalk.core.errors import StorageError

MAX_NAME_BYTES = 120
_BARRED = '<>:"/\\|?*'
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$) *(\..*)?", re.I)
_NUMBERED = re.compile(r"walk ([0-9]{1,9})(?![0-9])", re.I)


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
    if len(name.encode()) > MAX_NAME_BYTES:
        raise StorageError("That name is too long. Shorten it, and put the rest in the note.")
    return name


def folded(name: str) -> str:
    """Reduce a name to what tells it from others on Windows, macOS and memory sticks."""
    return unicodedata.normalize("NFC", name).casefold()
