"""The model's verdict, as a tile and as bars along the time axis."""

from collections.abc import Sequence

from sightwalk.core.live.analyses.line_of_sight import STALE_S
from sightwalk.core.live.analyses.verdict import Indicator, Verdict
from sightwalk.core.los.card import ModelCard
from sightwalk.gui.plots.items import Bar, Fill
from sightwalk.gui.widgets.tile import Face, Shape

HIDDEN = Face(
    "Model", Shape.DASH, "Hidden", note="So that it cannot steer your labels. Click to show."
)
_LOOKS = {
    Indicator.LOS: (Shape.DISC, Fill.LOS),
    Indicator.NLOS: (Shape.SQUARE, Fill.NLOS),
    Indicator.UNSURE: (Shape.DIAMOND, Fill.UNSURE),
}


def face_of(verdict: Verdict, card: ModelCard | None) -> Face:
    source = "Trained on simulation only" if card and card.simulated else "Trained on real walks"
    if verdict.state not in _LOOKS:
        return Face("Model", Shape.DASH, verdict.state.value, note=verdict.note or source)
    doubt = f"⚠ {verdict.note}" if verdict.note else ""
    note = " · ".join(
        filter(None, [source if not doubt or (card and card.simulated) else "", doubt])
    )
    confidence = f"{min(verdict.confidence, 0.99):.0%}"
    return Face("Model", _LOOKS[verdict.state][0], verdict.state.value, confidence, note)


def bars_of(verdicts: Sequence[tuple[float, Verdict]], now_s: float) -> list[Bar]:
    """Hold each verdict until the next, or until it went stale."""
    bars: list[Bar] = []
    ends_s = [*(time_s for time_s, _ in verdicts[1:]), now_s]
    for (start_s, verdict), next_s in zip(verdicts, ends_s, strict=False):
        if verdict.state in _LOOKS:
            fill, end_s = _LOOKS[verdict.state][1], min(next_s, start_s + STALE_S)
            if bars and bars[-1][1:] == (start_s, fill):
                start_s = bars.pop()[0]
            bars.append((start_s, end_s, fill))
    return bars
