"""Where a file's sidecars lie. Looking for them loads no parser, so commands start quickly."""

import os
from pathlib import Path

KINDS = ("labels", "distance", "gaps", "route", "notes", "spectrum")
_FORMATS = ("csv", "xlsx", "csv.gz")


def stem_of(path: Path) -> str:
    """Give the NAME of NAME.ext, and of NAME.ext.gz."""
    return _unzipped(path).stem


def sidecar_path(path: Path, kind: str) -> Path:
    return path.with_name(f"{stem_of(path)}.{kind}.csv")


def find_sidecar(path: Path, kind: str) -> Path | None:
    """NAME.ext.labels.csv, for that file alone, comes before NAME.labels.csv."""
    folder = f"{path.parent}{os.sep}"
    for stem in dict.fromkeys((path.name, _unzipped(path).name, stem_of(path))):
        for form in _FORMATS:
            ending = f"{kind}.{form}"
            for spelled in (ending, f"{kind}.{form.upper()}", ending.capitalize(), ending.upper()):
                # Unlike Path.is_file, this takes a name too long to exist for one that does not.
                if os.path.isfile(place := f"{folder}{stem}.{spelled}"):  # noqa: PTH113
                    return Path(place)
    return None


def sidecars_of(path: Path) -> list[Path]:
    return [sidecar for kind in KINDS if (sidecar := find_sidecar(path, kind))]


def has_table_suffix(path: Path) -> bool:
    return _unzipped(path).suffix.lower()[1:] in _FORMATS


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path
