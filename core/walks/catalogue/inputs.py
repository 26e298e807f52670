"""What went into a result, what was skipped and why, and what its input warns of."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple


class Skipped(NamedTuple):
    file: Path
    reason: str

    @property
    def described(self) -> str:
        """The reason, with the file's name before it unless it gives that itself."""
        return self.reason if str(self.file) in self.reason else f"{self.file}: {self.reason}"

    def __str__(self) -> str:
        return f"Skipped. {self.described}"


class FileWarning(NamedTuple):
    file: Path
    warning: str

    def __str__(self) -> str:
        return f"{self.file}: {self.warning}"


@dataclass(frozen=True)
class Inputs:
    """Every result carries one."""

    used: tuple[Path, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    warnings: tuple[FileWarning, ...] = ()

    def __add__(self, other: "Inputs") -> "Inputs":
        """Account for two results together, with each line once."""
        joined = (getattr(self, f.name) + getattr(other, f.name) for f in fields(self))
        return Inputs(*(tuple(dict.fromkeys(lines)) for lines in joined))

    def lines(self) -> list[str]:
        """Say what a reader of the result must know, with each warning once for all its files."""
        files: dict[str, list[Path]] = {}
        for file, warning in self.warnings:
            files.setdefault(warning, []).append(file)
        warnings = [
            f"{first}{f' and {len(rest):,} more' if rest else ''}: {warning}"
            for warning, (first, *rest) in files.items()
        ]
        return [*map(str, self.skipped), *warnings]

    def json_keys(self) -> dict[str, Any]:
        return {
            "used": self.used,
            "skipped": [each._asdict() for each in self.skipped],
            "input_warnings": [each._asdict() for each in self.warnings],
        }
