import json

import pytest

from sightwalk.core.capture.setup import Setup, SweepSettings
from sightwalk.core.errors import InstrumentError


@pytest.mark.parametrize("sweep", [None, SweepSettings(2400e6, 2485e6, 450, 300)])
def test_a_setup_is_remembered_as_json(sweep):
    setup = Setup("udp://[::1]:1234", "tinysa:COM3", sweep, transmitter=0x04F0210A1B2C)
    assert Setup.from_json(json.loads(json.dumps(setup.to_json()))) == setup


@pytest.mark.parametrize(
    "fields",
    [(2485e6, 2400e6), (float("nan"), 1e9), (1e9, 1e10), (1e9, 2e9, 5000), (1e9, 2e9, None, 123)],
)
def test_an_impossible_sweep_is_refused(fields):
    with pytest.raises(InstrumentError):
        SweepSettings(*fields)
