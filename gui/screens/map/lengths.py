"""Lengths as people type them from a tape or a drawing: 12.5, 12,5 m, 41 ft, 41'-6 1/2"."""

import re
import unicodedata

from sightwalk.core.errors import SightwalkError
from sightwalk.core.formats.text.columns import METRES

FOOT_M = METRES["ft"]
_UNITS = METRES | {"'": FOOT_M} | dict.fromkeys(('"', "in", "inch", "inches"), FOOT_M / 12)
_SMALLER = {FOOT_M: FOOT_M / 12}  # what a bare number after a unit counts, as in 41' 6
# Keyboards, phones and word processors each have their own marks for feet, inches and fractions.
_MARKS = str.maketrans("\u2018\u2019\u2032\u00b4`\u201c\u201d\u2033\u2044", "'''''\"\"\"/")
_PART = re.compile(
    r"(?:(?P<number>\d+(?:[.,]\d+)*|[.,]\d+)(?![\d/]))?[ -]?(?:(?P<over>\d+)/(?P<under>[1-9]\d*))?"
    r" ?(?P<unit>[a-z]+|['\"])?\.?[ ,-]*"
)
_LONGEST_TEXT = 40


def length_m(text: str, bare_m: float = 1.0) -> float:
    """Read a length. `bare_m` is the unit of a number that has none."""
    words = re.sub(r"[¼-¾⅛-⅞]", lambda part: " " + unicodedata.normalize("NFKC", part[0]), text)
    words = " ".join(words.translate(_MARKS).replace("''", '"').lower().split())
    words = re.sub(r"(?<=\d) (?=\d{3}(?![\d/]))", "", words)  # 12 500 mm
    problem = SightwalkError("Give the length like 12.5 m, 41 ft or 41' 6\".")
    total_m, last_m, start = 0.0, None, 0
    while start < len(words) <= _LONGEST_TEXT:
        part = _PART.match(words, start)
        if not part or not (part["number"] or part["over"]) or words.startswith("-"):
            raise problem
        unit_m = _UNITS.get(part["unit"]) if part["unit"] else bare_m
        if last_m and not part["unit"]:
            unit_m = _SMALLER.get(last_m)
        if not unit_m or (last_m and unit_m >= last_m) or not (part["unit"] or _ends(part)):
            raise problem
        fraction = int(part["over"]) / int(part["under"]) if part["over"] else 0
        total_m += (_number(part["number"] or "0", unit_m) + fraction) * unit_m
        last_m, start = unit_m, part.end()
    if total_m <= 0:
        raise problem
    return total_m


def _ends(part: re.Match[str]) -> bool:
    return part.end() == len(part.string)


def _number(digits: str, unit_m: float) -> float:
    """Nobody measures a wall to a thousandth of a millimetre, so 12,500 mm has thousands."""
    grouped = re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits)
    if grouped and unit_m <= METRES["cm"]:
        return float(re.sub(r"[.,]", "", digits))
    if len(re.findall(r"[.,]", digits)) > 1 or (grouped and "," in digits and unit_m == FOOT_M):
        raise SightwalkError(f"{digits} can be read in two ways. Leave out the thousands sign.")
    return float(digits.replace(",", "."))


def size_words(width_m: float, height_m: float) -> str:
    def pair(unit_m: float) -> str:
        digits = 1 if max(width_m, height_m) / unit_m < 100 else 0
        return f"{width_m / unit_m:,.{digits}f} by {height_m / unit_m:,.{digits}f}"

    return f"{pair(1)} m ({pair(FOOT_M)} ft)"
