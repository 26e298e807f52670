"""The live indicator: the newest window's verdict, steady enough to read while walking."""

from dataclasses import replace
from math import inf

import numpy as np

from sightwalk.core.live.analyses.verdict import Indicator, Verdict
from sightwalk.core.los.data.faults import DelayAsymmetry, FreezeDetector, unmirrored
from sightwalk.core.los.data.training_range import Doubt
from sightwalk.core.los.data.windows import PacketPicker
from sightwalk.core.los.looks import Looks
from sightwalk.core.los.model import Model
from sightwalk.core.los.predictions import SURE, Predictions
from sightwalk.core.los.record.standing import CampaignRecord
from sightwalk.core.measurements import Packets
from sightwalk.core.walks.campaign.record_file import RadioKind

# These are judgements.
_STILL_SURE = 0.6  # a verdict that is shown stays until its confidence falls under this
_HOLD_S = 0.5  # the least time for which LOS or NLOS is shown
_UNSURE_AFTER_S = 0.4  # longer than the doubt on the way from one verdict to the other
_DELIVERY_S = 0.5  # allowed for packets to get here, on top of the longest silence in a window
_MIRROR_PACKETS = 10  # of each window, to tell whether the stream is mirrored
_LOOK_S = 0.25  # between two looks: the map takes no more than four a second
_FROZEN = "the CSI is frozen: restart the radio"


class LiveDetector:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.record, self.simulated = CampaignRecord(), False  # its owner keeps these up to date
        self._radio = ""
        self.reset()

    def reset(self) -> None:
        """Forget the stream, as when its clock or transmitter changes."""
        self._picker = PacketPicker(self.model.card.rule.rate_hz, self.model.network.takes)
        self._window = Packets.empty()  # the newest, with no gap in it
        self._newest = Packets.empty()  # the last packet heard, whether or not it was picked
        self._freezes, self._frozen = FreezeDetector(self.model.card.rule.packets), False
        self._asymmetry = DelayAsymmetry()  # of the windows so far
        self._examined_s = self._looked_s = -inf
        self._look = Looks()
        self._slow = False
        self._hysteresis = _Hysteresis()

    def feed(self, packets: Packets, radio: str = "") -> None:
        """One radio's packets may differ in layout. Another radio's start a new window."""
        if radio and self._radio not in ("", radio):
            self.reset()
        self._radio = radio or self._radio
        heard = np.flatnonzero(packets.usable)
        if not len(heard):
            return
        if len(self._newest) and packets.time_s[heard[0]] < self._newest.time_s[0]:
            self.reset()
        rule = self.model.card.rule
        picked = self._after_freeze(packets[self._picker.pick(packets)])[-rule.packets :]
        window = Packets.join([self._window, picked])[-rule.packets :]
        gaps = np.flatnonzero(np.diff(window.time_s) > rule.gap_s)
        if len(picked):
            # A lone packet between two gaps is no outage: that is how this stream comes.
            self._slow = len(gaps) > 0 and gaps[-1] == len(window) - 2 and len(window) < 4
        self._window = window[gaps[-1] + 1 :] if len(gaps) else window
        self._newest = packets[heard[-1:]]

    def _after_freeze(self, picked: Packets) -> Packets:
        """Keep what follows the last frozen packet, which ends the window as a gap does."""
        frozen = self._freezes.frozen(picked)
        if len(picked):
            self._frozen = bool(frozen[-1])
        if not frozen.any():
            return picked
        self._window = Packets.empty()
        return picked[np.flatnonzero(frozen)[-1] + 1 :]

    def verdict(self, now_s: float) -> Verdict:
        """Score the newest window. `now_s` is on the packets' clock."""
        window, newest, rule = self._window, self._newest, self.model.card.rule
        oldest_s = now_s - rule.gap_s - _DELIVERY_S
        if len(window) == rule.packets and window.time_s[-1] >= oldest_s:
            return self._scored(window, now_s)
        self._hysteresis.clear()
        slow_note = Doubt.SLOW.note if self._slow else ""
        if not len(newest) or newest.time_s[0] < oldest_s:
            return Verdict(Indicator.NO_SIGNAL, note=slow_note)
        if self._frozen:
            return Verdict(Indicator.NO_SIGNAL, note=_FROZEN)
        if len(window) and window.time_s[-1] >= oldest_s:
            return Verdict(Indicator.UNSURE, note=slow_note or "filling the first window")
        if not newest.has_csi[0]:
            return Verdict(Indicator.NO_SIGNAL, note="the packets carry no CSI")
        (layout,) = newest.layouts.in_use()
        if self.model.network.takes(layout):  # it was thinned out, just as the stream stopped
            return Verdict(Indicator.NO_SIGNAL)
        return Verdict(
            Indicator.NO_MODEL, note=str(self.model.card.mismatch(layout, "this stream"))
        )

    def _scored(self, window: Packets, now_s: float) -> Verdict:
        first_s, last_s = window.time_s[[0, -1]].tolist()
        if first_s > self._examined_s:  # a window that overlaps the last would tell little more
            self._examined_s = last_s
            self._asymmetry += DelayAsymmetry.of(window[:: 1 + len(window) // _MIRROR_PACKETS])
        mirrored = self._asymmetry.is_mirrored(self._radio)
        window = unmirrored(window) if mirrored else window
        scored = self.model.score(window, was_mirrored=mirrored, radio=self._radio)
        if last_s - self._looked_s >= _LOOK_S:
            self._looked_s, self._look = last_s, Looks.of(window, scored, self.model.card.rule)
        radio = RadioKind.of(self._radio, self.simulated, window.largest_shape[0])
        record = self.record.of(self.model.card, radio)
        verdict = self._hysteresis.verdict(record.calibrated(scored), now_s)
        return replace(verdict, record=record, look=self._look)


class _Hysteresis:
    """Keeps the state from flickering, at no cost in delay to a clear change."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._state = Indicator.UNSURE
        self._since_s = self._supported_s = -inf

    def verdict(self, scored: Predictions, now_s: float) -> Verdict:
        side = Indicator.LOS if scored.los[0] else Indicator.NLOS
        confidence, doubt = float(scored.confidence[0]), Doubt(scored.doubt[0])
        sure = confidence >= (_STILL_SURE if side is self._state else SURE)
        self._move_towards(side if sure and doubt is not Doubt.NOISY else Indicator.UNSURE, now_s)
        if self._state is Indicator.UNSURE:
            confidence = max(confidence, 1 - confidence)
        elif self._state is not side:
            confidence = 1 - confidence
        p_los, time_s = float(scored.p_los[0]), float(scored.time_s[0])
        return Verdict(self._state, confidence, p_los, time_s, doubt.note)

    def _move_towards(self, state: Indicator, now_s: float) -> None:
        if state is not self._state:
            if now_s - self._since_s < _HOLD_S:
                return
            if state is Indicator.UNSURE and now_s - self._supported_s < _UNSURE_AFTER_S:
                return
            self._state = state
            self._since_s = -inf if state is Indicator.UNSURE else now_s
        self._supported_s = now_s
