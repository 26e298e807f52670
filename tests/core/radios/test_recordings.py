"""Real files of every radio, through `import` and plain h5py, against independent hashes."""

import hashlib
import json
from collections import Counter

import h5py
import numpy as np
import pytest

from sightwalk.core.radios.registry import RADIOS
from tests.shared_data import DATA

EXPECTED = DATA / "radios/expected.json"
FILES = json.loads(EXPECTED.read_text())["files"] if EXPECTED.exists() else {}


def tones_of(text):
    """Read a list such as -58..-2,2..58."""
    spans = ([int(end) for end in part.split("..")] for part in text.split(","))
    return tuple(tone for span in spans for tone in range(span[0], span[-1] + 1))


@pytest.mark.parametrize("name", FILES)
def test_a_real_file_imports_bit_exact(sightwalk, data, tmp_path, name):
    about, path = FILES[name], tmp_path / "walk.h5"
    result = sightwalk("import", data / "radios" / name, "-o", path, "--json")
    if not about["records"]:
        assert "Cannot read" in result.refusal
        return
    assert result.json["csi"]["packets"] == about["records"]
    with h5py.File(path) as file:
        radio, warnings = file.attrs["radio"].decode(), file.attrs["warnings"].decode()
        csi = {key: file["csi"][key][:] for key in file["csi"]}
        tables = zip(file["layouts/subcarriers"][:], file["layouts/tones"][:], strict=True)
        layouts = [tuple(numbers[:tones].tolist()) for numbers, tones in tables]

    shapes = csi["shape"].tolist()
    values = (iq[:t, :r, :s].tobytes() for iq, (t, r, s) in zip(csi["iq"], shapes, strict=True))
    assert hashlib.sha256(b"".join(values)).hexdigest() == about["sha256"]
    assert radio == about["radio"]
    assert Counter("{}x{}x{}".format(*shape) for shape in shapes) == about["shapes"]
    assert {layouts[row] for row in csi["layout"]} == set(map(tones_of, about["tones"]))
    assert len(set(csi["transmitter"])) == about.get("transmitters", 1)
    assert ("ends inside a record" in warnings) == bool(about.get("cut_bytes"))
    for row, end in ((0, "first"), (-1, "last")):
        rssi_dbm = np.array(about[f"{end}_rssi"], float)
        np.testing.assert_array_equal(csi["rssi_dbm"][row, : shapes[row][1]], rssi_dbm)
        time = about[f"{end}_time"]
        assert csi["clock_us"][row] == (round(time * 1e6) if isinstance(time, float) else time)
    assert (np.diff(csi["time_s"]) >= 0).all()
    assert csi["time_s"][-1] > 0 or len(shapes) == 1


@pytest.mark.parametrize("name", FILES)
def test_no_other_radio_claims_it(data, name):
    content = (data / "radios" / name).read_bytes()
    assert [r.name for r in RADIOS if r.is_log(content)] == [FILES[name]["radio"]]


def test_no_other_radio_claims_an_atheros_log(data):
    for path in (data / "atheros").glob("*.dat"):
        assert [r.name for r in RADIOS if r.is_log(path.read_bytes()[: 2**18])] == ["atheros"], path
