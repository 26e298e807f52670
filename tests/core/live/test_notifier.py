import sys

from sightwalk.core.live.notifier import Notifier


def test_a_listener_that_fails_is_reported_and_holds_up_no_other(monkeypatch):
    reported, heard, notifier = [], [], Notifier()
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: reported.append(kind))
    notifier.connect(lambda value: value / 0)
    notifier.connect(heard.append)
    notifier.emit(7)
    assert (reported, heard) == ([ZeroDivisionError], [7])
