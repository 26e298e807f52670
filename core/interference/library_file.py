"""A library as one versioned file, with no pickle in it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightwalk.core.errors import FormatError, SightwalkError
from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.interference.library import MIN_BINS, MIN_REFERENCE_SWEEPS, Library
from sightwalk.core.interference.signature import Signature, generic_signature
from sightwalk.core.measurements import Sweeps
from sightwalk.core.storage import check_writable
from sightwalk.core.system.files import sole_writer
from sightwalk.core.walks.campaign.campaign import Campaign

SUFFIX = ".library"
_FORMAT = BundleFormat("library", 1)
_Arrays = dict[str, NDArray[Any]]


def save_library(path: Path | str, library: Library, *, force: bool = False) -> None:
    arrays: _Arrays = {}
    details = {
        group: [_store(signature, f"{group}/{n}", arrays) for n, signature in enumerate(members)]
        for group, members in [
            ("signatures", library.signatures),
            ("backgrounds", library.backgrounds),
        ]
    }
    _FORMAT.write(Path(path), arrays, details, force=force)


def change_library(
    path: Path, change: Callable[[Library], Library], start: Callable[[], Library] = Library
) -> Library:
    """Change the library as it is now, or else `start`, and lose no other process's change."""
    check_writable(path, force=True)
    with sole_writer(path):
        library = change(load_library(path) if path.exists() else start())
        save_library(path, library, force=True)
    return library


def load_library(path: Path | str) -> Library:
    arrays, details = _FORMAT.read(Path(path))
    try:
        signatures, backgrounds = (
            tuple(_restore(entry, f"{group}/{n}", arrays) for n, entry in enumerate(details[group]))
            for group in ("signatures", "backgrounds")
        )
        if any(background.generic for background in backgrounds):
            raise ValueError("not a recording")
        library = Library(signatures, backgrounds)
        if len({Library().free_name(name).casefold() for name in library.names}) < len(signatures):
            raise ValueError("two devices share a name")
    except (KeyError, TypeError, ValueError, SightwalkError):
        raise FormatError(f"{path} is a damaged library. Choose another file.") from None
    return library


def as_library(library: Library | Path | str) -> Library:
    return library if isinstance(library, Library) else load_library(library)


def library_of(campaign: Campaign) -> Library:
    """A campaign that has learned nothing yet knows the generic signatures."""
    path = campaign.library_path
    return load_library(path) if campaign.plan.library or path.exists() else Library.generic()


def _store(signature: Signature, folder: str, arrays: _Arrays) -> dict[str, Any]:
    if signature.generic:
        return {"name": signature.name, "standard": signature.standard}
    arrays[f"{folder}/frequency_hz"] = signature.sweeps.frequency_hz
    # The file calls the reference recording "lesson".
    for part, sweeps in [("lesson", signature.sweeps), ("off", signature.off)]:
        if len(sweeps):
            arrays[f"{folder}/{part}/time_s"] = sweeps.time_s
            arrays[f"{folder}/{part}/power_dbm"] = sweeps.power_dbm
    return {"name": signature.name, "simulated": signature.simulated, "source": signature.source}


def _restore(entry: dict[str, Any], folder: str, arrays: _Arrays) -> Signature:
    name = str(entry["name"])
    if "standard" in entry:
        return generic_signature(entry["standard"], name)
    has_off = f"{folder}/off/time_s" in arrays
    return Signature(
        name,
        _sweeps(arrays, folder, "lesson"),
        _sweeps(arrays, folder, "off") if has_off else Sweeps.empty(),
        simulated=bool(entry["simulated"]),
        source=str(entry["source"]),
    )


def _sweeps(arrays: _Arrays, folder: str, part: str) -> Sweeps:
    frequency_hz = np.asarray(arrays[f"{folder}/frequency_hz"], np.float64)
    time_s = np.asarray(arrays[f"{folder}/{part}/time_s"], np.float64)
    power_dbm = np.asarray(arrays[f"{folder}/{part}/power_dbm"], np.float32)
    sound = (
        power_dbm.shape == (*time_s.shape, *frequency_hz.shape) == (time_s.size, frequency_hz.size)
        and len(time_s) >= MIN_REFERENCE_SWEEPS
        and len(frequency_hz) >= MIN_BINS
        and np.isfinite(frequency_hz).all()
        and (np.diff(frequency_hz) > 0).all()
        and np.isfinite(power_dbm).any()
        and not (np.abs(power_dbm) > 1000).any()
    )
    if not sound:
        raise ValueError("not a block of sweeps")
    return Sweeps(time_s, frequency_hz, power_dbm)
