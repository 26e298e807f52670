"""A file, played in real time as if it were an instrument."""

from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightwalk.core.capture.health import StreamState
from sightwalk.core.capture.sources.source import Block, Source, Trouble, drain
from sightwalk.core.errors import FormatError
from sightwalk.core.measurements import Packets, Sweeps, blocks
from sightwalk.core.system.clock import now

STEP_S = 0.01


class ReplaySource(Source[Block]):
    replayed = True

    def __init__(self, name: str, kind: type[Block]) -> None:
        super().__init__(name, None)
        self._kind: type[Block] = kind
        self._blocks: deque[Block] = deque()

    def take(self) -> Block:
        return self._kind.join(drain(self._blocks))

    def _serve(self) -> None:
        from sightwalk.core.walks.opening import open_walk

        walk = open_walk(path := Path(self.name))
        series = walk.packets if self._kind is Packets else walk.sweeps
        if not len(series):
            what = "sweeps" if self._kind is Sweeps else "packets"
            raise FormatError(f"{self.name} holds no {what}. Choose another file.")
        self.instrument = f"Replay of {path.name}"
        self.simulated = walk.info.simulated
        if self._kind is Packets:
            self.radio, self.unit = walk.info.radio, walk.info.rssi_unit
        else:
            self.unit = walk.info.spectrum_unit
        self.set_opened()
        self.set_working(began := now())
        for block in blocks(series, 512):
            assert isinstance(block, self._kind)
            if not self._play(_delayed(block, began)):
                return
        self.report(Trouble(StreamState.ENDED, f"{path.name} has been played to its end."))
        self.stopping.wait()

    def _play(self, block: Block) -> bool:
        while len(block) and not self.stopping.wait(STEP_S):
            if due := int(np.searchsorted(block.time_s, now(), side="right")):
                self._blocks.append(block[:due])
                block = block[due:]
        return not len(block)


def _delayed(block: Block, began: float) -> Block:
    block = replace(block, time_s=block.time_s + began)
    if isinstance(block, Packets):
        header = block.header.copy()
        header["arrival_s"] = block.time_s
        return replace(block, header=header)
    return block
