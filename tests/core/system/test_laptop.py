import os

import pytest

from sightwalk.core.system import laptop as desktop
from sightwalk.core.system.laptop import Battery


@pytest.fixture
def inhibitor(tmp_path, monkeypatch):
    """A systemd-inhibit that refuses the lid switch, and notes when it lets go."""
    program, log = tmp_path / "systemd-inhibit", tmp_path / "log"
    program.write_text(
        f'#!/bin/sh\ncase "$3" in *lid*) exit 1;; esac\n"$4"\necho "$4 released $3" >> "{log}"\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    desktop._sleep_inhibitor.cache_clear()
    yield log
    desktop._sleep_inhibitor.cache_clear()


def test_sleep_is_held_off_as_far_as_allowed_and_then_released(inhibitor):
    assert desktop.can_keep_awake()
    with desktop.kept_awake():
        assert "cat released" not in inhibitor.read_text()
    assert "cat released --what=idle\n" in inhibitor.read_text()


@pytest.mark.parametrize(
    ("battery", "low"),
    [
        (Battery(50, 7200, plugged_in=False), False),
        (Battery(50, 600, plugged_in=False), True),
        (Battery(5, None, plugged_in=False), True),
        (Battery(5, None, plugged_in=True), False),
    ],
)
def test_a_low_battery(battery, low):
    assert battery.low is low
