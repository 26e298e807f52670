"""Finds the signatures of a library that cannot be told apart."""

from collections.abc import Iterator

import numpy as np

from sightwalk.core.interference.default.bank_builder import BankBuilder
from sightwalk.core.interference.default.components import Role
from sightwalk.core.interference.default.template import likeness
from sightwalk.core.interference.library import Library
from sightwalk.core.interference.signatures.signature import Signature
from sightwalk.core.interference.signatures.standards import channels_near

SAME_LIKENESS = 0.93
SAME_DUTY_RATIO = 1.7


def confusable(library: Library) -> dict[str, list[str]]:
    """Give, by the name of each learned device that has any, its warnings in plain words."""
    by_range: dict[bytes, list[Signature]] = {}
    for signature in library.signatures:
        if not signature.generic:
            by_range.setdefault(signature.lesson.frequency_hz.tobytes(), []).append(signature)
    found: dict[str, list[str]] = {}
    for signatures in by_range.values():
        tuning = BankBuilder(library, signatures[0].lesson.frequency_hz)
        twins = _twins(tuning)
        found |= {s.name: list(_warnings(s, tuning, twins.get(s.name, []))) for s in signatures}
    return {name: warnings for name, warnings in found.items() if warnings}


def _warnings(signature: Signature, tuning: BankBuilder, twins: list[str]) -> Iterator[str]:
    name = signature.name
    if name in tuning.left_out:
        yield tuning.left_out[name]
    if twins:
        yield (
            f"{name} cannot be told apart from {' or '.join(twins)}: one may be named for another. "
            "Keep only one, or move one to another channel and learn it again."
        )
    if not (channel := tuning.channels.get(name)):
        return
    if tuning.seen.isdisjoint(channels_near(channel, 10)):
        yield f"{name} looks like {channel}: other Wi-Fi on that channel will be given its name."
    else:
        yield (
            f"{name} looks like {channel}, where the background has traffic too, and may be "
            "missed. Learn the background with it off, or move it to a free channel."
        )


def _twins(tuning: BankBuilder) -> dict[str, list[str]]:
    if not tuning.devices:
        return {}
    templates = [device.templates[0] for device in tuning.devices]
    duty = np.array([template.duty for template in templates])
    any_duty = np.array([d.doubt > 0 or d.role is Role.CHANNEL for d in tuning.devices])
    as_busy = (np.abs(np.log(duty[:, None] / duty)) < np.log(SAME_DUTY_RATIO)) | any_duty
    alike = (likeness(templates, templates) > SAME_LIKENESS) & as_busy
    np.fill_diagonal(alike, False)
    names = [device.name for device in tuning.devices]
    return {
        name: [names[n] for n in np.flatnonzero(row)]
        for name, row in zip(names, alike, strict=True)
    }
