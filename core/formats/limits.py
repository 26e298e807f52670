"""The largest files that are read. Each limit is well above ten times a 4,300 s campaign."""

from sightwalk.core.errors import FormatError

MAX_UNPACKED_BYTES = 64 * 2**30  # of one file, in temporary files
MAX_ARRAY_BYTES = 4 * 2**30  # of an array that must fit in memory
MAX_LEVELS = 2**28  # sweeps times bins
MAX_BINS = 2**21
MAX_PACKETS = 50_000_000
MAX_TONES = 4096
MAX_ANTENNAS = 16
MAX_LINE_CHARACTERS = 2**24
MAX_TABLE_ROWS = 5_000_000  # of labels, marks, gaps or distances
MAX_SECONDS = 366 * 86_400


def check_limit(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise FormatError(
            f"it is over the limit of {limit:,} {what}. "
            "Check that it is the right file, or split it."
        )
