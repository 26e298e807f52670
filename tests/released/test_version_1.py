"""All that the first release stored still opens, and reads as it did then."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from sightwalk.core.interference.library_file import load_library
from sightwalk.core.los.model import load_model
from sightwalk.core.los.scoring import predict
from sightwalk.core.measurements import Label, MarksFrom, Unit
from sightwalk.core.measurements.identity import identify
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import read_walk, write_walk
from tests.core.walks.helpers import assert_same_walk

STORED = Path(__file__).with_name("version-1")
EXPECTED = json.loads(STORED.with_suffix(".json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED, tmp_path / "campaign")


@pytest.mark.parametrize("recover", [False, True])
@pytest.mark.parametrize("name", ["walk 001.h5", "walk 002.h5", "walk 003.h5"])
def test_a_walk_its_edits_and_a_journal(folder, name, recover):
    walk = open_walk(folder / name, recover=recover)
    assert {
        "packets": len(walk.packets),
        "sweeps": len(walk.sweeps),
        "los_s": round(walk.labels.seconds(Label.LOS), 3),
        "nlos_s": round(walk.labels.seconds(Label.NLOS), 3),
        "iq_sha256": hashlib.sha256(walk.packets[:].iq.tobytes()).hexdigest(),
    } == EXPECTED[name]
    info = walk.info
    assert (info.radio, info.rssi_unit, info.marks_from) == ("atheros", Unit.DBM, None)
    assert any(folder.glob(f"{name}.*")) == (not recover and name != "walk 001.h5")


def test_a_walk_gains_a_route_and_notes_and_stays_version_1(folder):
    path = folder / "walk 001.h5"
    for text in ("by the door", "über the rack"):
        with Editor(path) as editor:
            editor.set_place(0.1, 0.2, (3, 4))
            editor.add_note(0.1, text)
    walk = read_walk(path)
    assert walk.route.stops() == [(0.1, 0.2, 3, 4)]
    assert walk.notes == ((0.1, "by the door"), (0.1, "über the rack"))
    assert walk.info.warnings == read_walk(STORED / path.name).info.warnings
    with h5py.File(path) as file:
        assert file.attrs["version"] == 1


def test_opening_and_listing_leave_a_walk_alone(folder):
    path = folder / "walk 001.h5"
    open_walk(path)
    Campaign(folder).listing()
    assert path.read_bytes() == (STORED / path.name).read_bytes()


def test_the_campaign(folder):
    campaign = Campaign(folder)
    plan = campaign.plan
    assert (plan.site, plan.points_m, plan.dwell_s) == ("Plant 2", (1, 2, 4, 8, 16), 10)
    assert [(entry.name, entry.excluded, entry.note) for entry in campaign.listing().entries] == [
        ("walk 001", False, ""),
        ("walk 002", True, "A forklift stood in the aisle."),
        ("walk 003", False, ""),
    ]
    assert campaign.next_walk_path().name == "walk 004.h5"


@pytest.mark.parametrize("name", ["default.model", "published.model"])
def test_a_model_gives_the_same_outputs(folder, name):
    found = predict(load_model(folder / "models" / name), open_walk(folder / "walk 001.h5"))
    assert found.p_los[::200] == pytest.approx(EXPECTED[name], abs=1e-4)


def test_the_library(folder):
    assert load_library(folder / "devices.library").names == EXPECTED["devices.library"]


def test_a_walk_is_edited_and_stays_version_1(folder):
    before = read_walk(path := folder / "walk 001.h5")
    with Editor(path) as editor:
        editor.relabel(0, 1, Label.UNLABELLED)
        editor.set_marks_from(MarksFrom("camera"))
    info = replace(before.info, marks_from=MarksFrom("camera"))
    assert_same_walk(read_walk(path), replace(before, labels=editor.walk.labels, info=info))
    with h5py.File(path) as file:
        assert file.attrs["version"] == 1


def test_version_2_keeps_every_dataset_and_the_fingerprints(folder):
    old = read_walk(folder / "walk 001.h5")
    write_walk(folder / "new.h5", old)
    assert read_walk(folder / "new.h5").identity.fingerprints == identify(old).fingerprints
    with h5py.File(old.path) as first, h5py.File(folder / "new.h5") as second:
        assert set(first.attrs) <= set(second.attrs)
        for dataset in (each for group in first.values() for each in group.values()):
            np.testing.assert_array_equal(second[dataset.name][()], dataset[()], strict=True)


def test_units_and_radio_are_inferred(folder):
    with h5py.File(path := folder / "walk 001.h5", "r+") as file:
        file.attrs["instruments"] = '{"spectrum": {"instrument": "rtl_power", "calibrated": false}}'
        file["csi/channel_mhz"][:] = 0  # as with arrays from another radio
    info = read_walk(path).info
    assert (info.radio, info.spectrum_unit) == ("", Unit.DB)
