import numpy as np
import pytest

from sightwalk.core.errors import FormatError, MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.interference.learning import confusable
from sightwalk.core.interference.library import MAX_BACKGROUNDS, Library
from sightwalk.core.interference.library_file import load_library, save_library
from sightwalk.core.interference.signature import MAX_REFERENCE_SWEEPS
from sightwalk.core.simulate.emitters import wifi
from sightwalk.core.simulate.scene import Analyzer, office, simulate_sweeps
from tests.core.interference.helpers import DEVICES, clip, reference, usual_library

CAMERA, PHONE = reference(DEVICES["analog camera"]), reference(DEVICES["cordless phone"])


def test_editing_gives_a_new_library_and_leaves_the_old():
    one = Library().with_device("  Door \t camera ", CAMERA)
    two = one.with_device("phone", PHONE).renamed("door CAMERA", "Door Camera")
    assert (one.names, two.names) == (["Door camera"], ["Door Camera", "phone"])
    assert two.without("PHONE").names == ["Door Camera"]
    with pytest.raises(MismatchError, match=r"no device named 'oven'\. It has: Door Camera, phone"):
        two.without("oven")


@pytest.mark.parametrize("name", ["", " ", "x" * 81, "a\0b", "Unknown", "CAMERA"])
def test_a_name_that_is_empty_reserved_or_taken_is_refused(name):
    with pytest.raises(SightwalkError, match="name"):
        Library().with_device("camera", CAMERA).with_device(name, PHONE)


def test_merging_skips_what_is_known_and_numbers_a_clash():
    ours = Library.generic().with_device("unit", CAMERA).with_background(clip())
    theirs = (
        Library().with_device("unit", PHONE).with_device("copy", CAMERA).with_background(clip())
    )
    merged = ours.merged(theirs).merged(theirs).merged(Library.generic())
    assert merged.names == [*ours.names, "unit (2)"]
    assert len(merged.backgrounds) == 1


def test_long_references_are_thinned_and_no_background_is_dropped_in_silence():
    library = Library().with_device("camera", [CAMERA] * 9)
    assert MAX_REFERENCE_SWEEPS / 2 < len(library["camera"].sweeps) <= MAX_REFERENCE_SWEEPS
    for seed in range(MAX_BACKGROUNDS):
        library = library.with_background(clip(seed=seed, seconds=1), source=str(seed))
    assert [b.source for b in library.backgrounds] == [str(n) for n in range(MAX_BACKGROUNDS)]
    with pytest.raises(SightwalkError, match=f"at most {MAX_BACKGROUNDS} background"):
        library.with_background(clip(seed=MAX_BACKGROUNDS, seconds=1))


def test_a_reference_that_teaches_nothing_gets_advice():
    with pytest.raises(NotEnoughDataError, match="3 sweeps are too few"):
        Library().with_device("camera", CAMERA[:3])
    with pytest.raises(NotEnoughDataError, match="Nothing new"):
        Library().with_device("off", simulate_sweeps([], 30, seed=0))
    with pytest.raises(NotEnoughDataError, match="Nothing new"):
        Library().with_device("never on", clip(seconds=30), off=clip(seconds=60)[160:])
    with pytest.raises(MismatchError, match="one range"):
        Library().with_device("camera", CAMERA, off=clip(analyzer=Analyzer(bins=100)))


def test_a_file_keeps_everything(tmp_path):
    library = Library.generic().renamed("Bluetooth", "BT").with_background(clip(), source="hall")
    library = library.with_device("caméra <b>", CAMERA, off=clip(), simulated=True, source="w1")
    save_library(tmp_path / "a.library", library)
    loaded = load_library(tmp_path / "a.library")
    assert loaded.names == library.names
    assert [s.origin for s in loaded.signatures[-2:]] == ["generic", "learned, simulated"]
    assert np.array_equal(loaded.signatures[-1].sweeps.power_dbm, CAMERA.power_dbm)
    assert np.array_equal(loaded.signatures[-1].off.power_dbm, clip().power_dbm)
    assert loaded.backgrounds[0].source == "hall"
    assert [line.name for line in loaded.signatures[-1].chart().layers][1:] == [
        "Mean",
        "Device off",
    ]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda arrays, details: arrays.pop("signatures/0/frequency_hz"),
        lambda arrays, details: arrays.update({"signatures/0/lesson/time_s": np.zeros(2)}),
        lambda arrays, details: arrays["signatures/0/lesson/power_dbm"].fill(np.nan),
        lambda arrays, details: arrays["signatures/0/frequency_hz"].fill(1),
        lambda arrays, details: details["signatures"].append({"name": "x", "standard": "LoRa"}),
        lambda arrays, details: details["signatures"].append(
            {"name": "A", "standard": "Bluetooth"}
        ),
        lambda arrays, details: details.update(
            backgrounds=[{"name": "b", "standard": "Bluetooth"}]
        ),
        lambda arrays, details: details.update(signatures=7),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, spoil):
    path, bundle = tmp_path / "a.library", BundleFormat("library", 1)
    save_library(path, Library().with_device("a", CAMERA))
    arrays, details = bundle.read(path)
    spoil(arrays, details)
    bundle.write(path, arrays, details, force=True)
    with pytest.raises(FormatError, match="damaged library"):
        load_library(path)


def test_distinct_devices_draw_no_warning():
    assert confusable(usual_library()) == {}


@pytest.mark.parametrize("name", DEVICES)
def test_a_device_learned_twice_draws_a_warning(name):
    twice = usual_library().with_device("twin", reference(DEVICES[name], seed=9, level_dbm=-52))
    warnings = confusable(twice)
    assert set(warnings) == {name, "twin"}
    assert f"twin cannot be told apart from {name}" in warnings["twin"][0]


def test_twins_learned_with_no_background_are_not_taken_for_the_floor():
    library = Library()
    for seed, name in enumerate(["door", "gate"]):
        library = library.with_device(name, reference(DEVICES["analog camera"], seed=seed))
    assert not library.spur_db(library["door"].sweeps.frequency_hz).any()
    assert "cannot be told apart from door" in confusable(library)["gate"][0]


def test_a_wifi_device_is_warned_of_the_traffic_on_its_channel():
    library = Library().with_device("router", reference(wifi(6)))
    assert "looks like Wi-Fi channel 6" in confusable(library)["router"][0]
    busy = library.with_background(simulate_sweeps(office(), 30, seed=0))
    assert "background has traffic" in confusable(busy)["router"][0]
