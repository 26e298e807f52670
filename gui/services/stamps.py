"""Tells whether the files behind a result have changed, without reading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sightwalk.core.formats.sidecar_names import sidecars_of
from sightwalk.core.los.card import MODELS_FOLDER
from sightwalk.core.walks.campaign_file import CAMPAIGN_FILE, campaigns_above
from sightwalk.core.walks.paths import JOURNAL_SUFFIX, RECORD_FILE, own_files


def stamp_of(paths: Sequence[Path]) -> object:
    """Give a value that differs once any walk, table or campaign file at these paths does."""
    stamps: dict[Path, object] = dict.fromkeys(paths)
    for path in paths:
        with suppress(OSError):  # whoever reads the file will say what is wrong
            for file in _files_behind(path):
                stamps[file] = _stamp(file)
    return stamps


def _files_behind(path: Path) -> Iterator[Path]:
    """Models and their track record change in the background, and no fit depends on them."""
    yield from (folder / CAMPAIGN_FILE for folder in campaigns_above(path))
    if not path.is_dir():
        yield from own_files(path) + sidecars_of(path)
    for folder, _, names in os.walk(path):
        is_models = Path(folder) == path / MODELS_FOLDER
        for name in names:
            if not (name[0] == "." or name == RECORD_FILE or (is_models and ".model" in name)):
                yield Path(folder, name)


def _stamp(file: Path) -> object:
    """A journal grows all through a walk, and no result takes it until it is sealed."""
    with suppress(OSError):
        status = file.stat()
        return file.suffix == JOURNAL_SUFFIX or (status.st_ino, status.st_size, status.st_mtime_ns)
    return None
