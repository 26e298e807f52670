"""The report's pictures, as PNG. Qt is loaded only for one that has not been drawn before."""

from contextlib import suppress

from sightwalk.core.charts import Figure, Map
from sightwalk.core.report.parts import WalkOverview
from sightwalk.core.stored.store import stored


def picture_of(part: Figure | WalkOverview) -> bytes:
    plan = b""
    if isinstance(part, Map) and part.picture:
        with suppress(OSError):  # the map is then drawn on a grid
            plan = part.picture[0].read_bytes()
    return _picture(part, plan)


@stored
def _picture(part: Figure | WalkOverview, _plan: bytes) -> bytes:
    """A map holds only the path of its plan's picture, so that file is part of the key."""
    from sightwalk.gui.report.drawing import drawn

    return drawn(part)
