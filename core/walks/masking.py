"""Replacing MAC addresses with made-up ones that say nothing about them."""

import json
import re
from dataclasses import replace
from typing import Any

import numpy as np

from sightwalk.core.measurements import Packets, Walk, blocks_without_csi, format_address
from sightwalk.core.walks.mapped import MappedPackets

_FIRST_MASK = 0x06_53_57_00_00_01  # locally administered, so no maker's
_PUNCTUATED = r"(?:[0-9a-f]{2}[:\-_]){5}[0-9a-f]{2}|(?:[0-9a-f]{4}\.){2}[0-9a-f]{4}"
_BARE = r"(?:[0-9a-f]{2} ?){5}[0-9a-f]{2}"
_ADDRESS = re.compile(f"({_PUNCTUATED})|(?<![0-9a-f])({_BARE})(?![0-9a-f])", re.I | re.A)
_DATE_AND_TIME = re.compile(r"(\d\d-){2}\d\d[-_]\d\d-\d\d-\d\d|(\d\d_){5}\d\d")


class Mask:
    """Numbers addresses in the order that they are met, alike in every walk and text."""

    def __init__(self) -> None:
        self._masks: dict[int, int] = {}

    def address(self, original: int) -> int:
        """Zero stands for no address, and stays."""
        return original and self._masks.setdefault(original, _FIRST_MASK + len(self._masks))

    def learn(self, walk: Walk) -> None:
        """Note a walk's addresses, so that they are known in text even with no punctuation."""
        for block in blocks_without_csi(walk.packets):
            self.packets(block)

    def text(self, text: str) -> str:
        """Mask addresses in place, keeping their punctuation and so the length of the text."""
        return _ADDRESS.sub(self._spelled, text)

    def packets(self, block: Packets) -> Packets:
        header = block.header.copy()
        originals, first, places = np.unique(header["transmitter"], True, True)
        masks = np.zeros_like(originals)
        for place in np.argsort(first):
            masks[place] = self.address(int(originals[place]))
        header["transmitter"] = masks[places]
        return replace(block, header=header)

    def walk(self, walk: Walk) -> Walk:
        info = walk.info
        masked = replace(
            info,
            site=self.text(info.site),
            operator=self.text(info.operator),
            instruments=self._settings({n: dict(told) for n, told in info.instruments.items()}),
            transmitter=info.transmitter and self.address(info.transmitter),
            overridden_checks=tuple(map(self.text, info.overridden_checks)),
            warnings=tuple(map(self.text, info.warnings)),
        )
        gaps = tuple(replace(gap, cause=self.text(gap.cause)) for gap in walk.gaps)
        return replace(
            walk, packets=MappedPackets(walk.packets, self.packets), gaps=gaps, info=masked
        )

    def _settings(self, settings: dict[str, Any]) -> Any:
        def number(digits: str) -> int:
            return self._masks.get(int(digits), int(digits))

        def named(told: dict[str, Any]) -> dict[str, Any]:
            chosen = told.get("transmitter")
            unheard = isinstance(chosen, int) and chosen not in self._masks.values()
            return told | {"transmitter": self.address(told["transmitter"])} if unheard else told

        return json.loads(self.text(json.dumps(settings)), parse_int=number, object_hook=named)

    def _spelled(self, found: re.Match[str]) -> str:
        original = int(re.sub(r"[\W_]", "", found[0]), 16)
        if original not in self._masks and (found[2] or _DATE_AND_TIME.fullmatch(found[0])):
            return found[0]
        digits = iter(format_address(self.address(original)).replace(":", ""))
        return re.sub(r"[0-9a-fA-F]", lambda _: next(digits), found[0])
