"""A window with no widgets, for tests that kill, freeze or signal it.

It records SOURCE to WALK, toggles the label five times a second, and prints what it does as JSON.
"""

import json
import signal
import sys
import time
from pathlib import Path

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.events import CaptureDied, WalkStarted
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import Label, WalkInfo
from sightwalk.core.system.clock import now


def main(path, csi, analyzer, seconds):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    capture, label = Capture(), Label.UNLABELLED
    capture.connect(Setup(csi, analyzer))
    capture.start(Path(path), WalkInfo())
    press_at = stop_at = float("inf")
    while True:
        for event in capture.poll():
            if isinstance(event, WalkStarted):
                press_at, stop_at = now(), event.origin + float(seconds)
                print(json.dumps({"origin": event.origin, "pid": capture.pid}), flush=True)
            elif isinstance(event, CaptureDied):
                print(json.dumps({"died": event.message}), flush=True)
                return
        if (at := now()) >= stop_at:
            capture.stop()
            press_at = stop_at = float("inf")
            print(json.dumps({"stopped": at}), flush=True)
        elif at >= press_at:
            label, press_at = label.toggled(), at + 0.2
            capture.press(label, at)
            print(json.dumps({"pressed": at, "label": label}), flush=True)
        time.sleep(0.01)


if __name__ == "__main__":
    main(*sys.argv[1:])
