"""Which files hold the same recording, and which one of them counts."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from sightwalk.core.measurements import Identity, Walk
from sightwalk.core.measurements.identity import IdentityIndex, is_damaged
from sightwalk.core.walks.campaign_file import campaigns_above
from sightwalk.core.walks.paths import CHECKSUMS, SUFFIX, absolute


class Candidate(NamedTuple):
    """One file of a recording. Of several, the greatest by the first five fields counts."""

    streams: int
    is_walk_file: bool
    undamaged: bool
    rows: int
    annotated: int
    annotations: bytes  # a digest of its labels, marks, route and notes
    changed_ns: int
    path: Path
    identity: Identity

    @classmethod
    def of(cls, walk: Walk, changed_ns: int, path: Path, identity: Identity) -> Self:
        rows = len(walk.packets), len(walk.sweeps)
        tables = [*walk.labels], [*walk.marks], [*walk.route], walk.notes
        annotated = sum(map(bool, tables))
        rank = sum(map(bool, rows)), bool(identity.id), not is_damaged(walk), sum(rows), annotated
        annotations = repr((tables, walk.info.marks_from)).encode()
        return cls(*rank, hashlib.sha256(annotations).digest(), changed_ns, path, identity)

    def is_altered(self, other: Self) -> bool:
        """A copy whose values were changed in another program keeps its id, and is no copy."""
        return self.rows == other.rows and self.identity.fingerprints != other.identity.fingerprints


def find_copies(files: Sequence[Candidate]) -> Iterator[tuple[Candidate, Candidate]]:
    """Yield each copy with its original.

    Between equals, the labels changed last count, under the plainest name that has them.
    """
    changed_ns = {f.annotations: f.changed_ns for f in sorted(files, key=lambda f: f.changed_ns)}

    def precedence(file: Candidate) -> tuple[object, ...]:
        return file[:5], changed_ns[file.annotations], -len(file.path.parts), -len(file.path.stem)

    ranked, originals = sorted(files, key=precedence, reverse=True), IdentityIndex[int]()
    for number, file in enumerate(ranked):
        alike = (ranked[earlier] for earlier in originals.find(file.identity))
        if original := next((each for each in alike if not file.is_altered(each)), None):
            yield file, original
        else:
            originals.add(file.identity, number)


def find_exports(paths: Iterable[Path]) -> dict[Path, Path]:
    """Give the walk of each table of a hand-over. Checksums show it far sooner than parsing."""
    walks, sums_in = {}, cache(_read_checksums)
    for path in paths:
        walk = path.with_suffix(SUFFIX)
        if path != walk and os.path.isfile(walk):  # noqa: PTH113 - it raises nothing
            for folder in campaigns_above(path):
                with suppress(KeyError, OSError):
                    if all(sums_in(folder)[absolute(f)] == sha256_of(f) for f in (path, walk)):
                        walks[path] = walk
    return walks


def copy_reason(path: Path, original: Path) -> str:
    name = os.path.relpath(original, path.parent)
    return f"It is the same recording as {name}, which counts once."


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_checksums(folder: Path) -> dict[Path, str]:
    with suppress(OSError):
        lines = os.fsdecode((folder / CHECKSUMS).read_bytes()).splitlines()
        return {folder / line[66:]: line[:64] for line in lines}
    return {}
