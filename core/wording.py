"""Quantities in the words that screens, commands and the report use."""

from collections.abc import Iterable

LINK = "Wi-Fi link (RSSI)"


def clock(seconds: float) -> str:
    """Write a length of time as 2:41, or 1:02:41."""
    minutes, whole_s = divmod(int(max(seconds, 0)), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole_s:02}" if hours else f"{minutes}:{whole_s:02}"


def time_left(seconds: float) -> str:
    """Write an estimate no more finely than it deserves."""
    hours, minutes = divmod(int(seconds // 60), 60)
    if hours >= 100:
        return "over 100 h"
    if hours >= 10:
        return f"{hours} h"
    if hours:
        return f"{hours} h {minutes:02}"
    return f"{minutes} min" if minutes >= 2 else f"{seconds:.0f} s"


def metres(distance_m: float) -> str:
    return f"{distance_m:.1f} m" if distance_m < 10 else f"{distance_m:,.0f} m"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 4) -> str:
    """Write A, B and C; or A, B and 7 more."""
    words = list(map(str, names))
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
