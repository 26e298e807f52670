"""Finds the signatures of a library that cannot be told apart."""

import numpy as np

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.template import likeness
from sightwalk.core.interference.tuning import Tuning

SAME_LIKENESS = 0.93
SAME_DUTY_RATIO = 1.7


def confusable(library: Library) -> dict[str, list[str]]:
    """Give, by the name of each learned device that has any, its warnings in plain words."""
    learned = [signature for signature in library.signatures if not signature.generic]
    ranges = {s.lesson.frequency_hz.tobytes(): s.lesson.frequency_hz for s in learned}
    found: dict[str, list[str]] = {}
    for key, frequency_hz in ranges.items():
        tuning = Tuning(library, frequency_hz)
        own = {s.name for s in learned if s.lesson.frequency_hz.tobytes() == key}
        for name, reason in tuning.left_out.items():
            if name in own:
                found[name] = [reason]
        found |= {name: said for name, said in _twins(tuning).items() if name in own and said}
    return found


def _twins(tuning: Tuning) -> dict[str, list[str]]:
    if not tuning.devices:
        return {}
    templates = [device.templates[0] for device in tuning.devices]
    duty = np.array([template.duty for template in templates])
    any_duty = np.array([device.doubt > 0 for device in tuning.devices])
    as_busy = (np.abs(np.log(duty[:, None] / duty)) < np.log(SAME_DUTY_RATIO)) | any_duty
    alike = (likeness(templates, templates) > SAME_LIKENESS) & as_busy
    np.fill_diagonal(alike, False)
    found = {}
    for device, twins in zip(tuning.devices, alike, strict=True):
        found[device.name] = [
            f"{device.name} cannot be told apart from {tuning.devices[twin].name}: either may be "
            "named for the other. Keep one, or move one to another channel and learn it again."
            for twin in np.flatnonzero(twins)
        ]
        if tuning.channels_like(device) & tuning.seen:
            found[device.name].append(
                f"{device.name} looks like the Wi-Fi traffic of the background, and may be missed "
                "beside it. Learn the background with it off."
            )
    return found
