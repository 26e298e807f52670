"""Small pieces of the report's sentences."""

from collections.abc import Iterable

_LONGEST_NAME = 40  # characters


def percent(share: float) -> str:
    """Never round some to none, or most to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def span(ends: Iterable[float], unit: str = "") -> str:
    """Write a range in whole numbers, or one number where its ends are the same."""
    return " to ".join(dict.fromkeys(f"{round(end)}" for end in ends)) + unit


def joined(spans: Iterable[Iterable[float]]) -> list[list[float]]:
    """Join the ranges that meet, once they are written in whole numbers."""
    found: list[list[float]] = []
    for low, high in sorted(map(list, spans)):
        if found and round(low) <= round(found[-1][1]):
            found[-1][1] = max(high, found[-1][1])
        else:
            found.append([low, high])
    return found


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 100:
        return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"
    return f"{minutes} min" if minutes < 100 else f"{seconds / 3600:,.1f} h"


def short(name: str) -> str:
    """Cut the user's words down, so that the findings keep to one page."""
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
