"""The report's pictures, as PNG. Qt is loaded only for one that has not been drawn before."""

from sightwalk.core.charts import Figure, Map
from sightwalk.core.report.materials import picture_bytes
from sightwalk.core.report.parts import WalkOverview
from sightwalk.core.stored.store import stored


def picture_of(part: Figure | WalkOverview) -> bytes:
    plan = picture_bytes(part.picture[0]) if isinstance(part, Map) and part.picture else b""
    return _picture(part, plan)


@stored
def _picture(part: Figure | WalkOverview, _plan: bytes) -> bytes:
    """A map holds only the path of its plan's picture, so that file is part of the key."""
    from sightwalk.gui.report.drawing import drawn

    return drawn(part)
