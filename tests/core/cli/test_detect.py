import subprocess
import sys
from dataclasses import replace

import pytest

from sightwalk.core.interference.library_file import save_library
from sightwalk.core.interference.published import cnn
from sightwalk.core.measurements import Unit, Walk, WalkInfo
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.scene import Analyzer, Placed
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import DEVICES, clip, saved, usual_library

CAMERA = DEVICES["analog camera"]


@pytest.fixture(autouse=True)
def _recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_library(tmp_path / "lib", usual_library())
    saved(tmp_path / "day" / "a.h5", clip(Placed(CAMERA, -55, echo_share=0.02)))
    saved(tmp_path / "day" / "b.h5", clip())
    saved(tmp_path / "day" / "c.h5", clip(Placed(replace(CAMERA, channels_hz=(2440e6,)), -55)))


@pytest.mark.slow
def test_each_file_gets_its_devices_its_unknown_and_its_limits(sightwalk, tmp_path):
    a, b, c = sightwalk("detect", "day", "--library", "lib", "--json").json["files"]
    assert [(d["name"], d["power_dbm"]) for d in a["devices"]] == [
        ("analog camera", pytest.approx(-55, abs=1.5))
    ]
    assert (b["file"], b["devices"], b["unknown"], c["devices"]) == ("day/b.h5", [], None, [])
    assert c["unknown"]["low_hz"] < 2440e6 < c["unknown"]["high_hz"]
    assert -105 < b["weakest_dbm"]["analog camera"] < -90
    lines = sightwalk("detect", "day", "--library", "lib", "--plot", "day.png").out.splitlines()
    assert [line.split()[1] for line in lines[1:4]] == ["analog", "none", "Unknown"]
    assert (tmp_path / "day.png").stat().st_size > 5000


@pytest.mark.parametrize("more", [["nnls"], ["cnn-softmax", "--last-layer", "analog camera"]])
@pytest.mark.slow
def test_a_published_method_answers_with_the_same_keys(sightwalk, monkeypatch, more):
    monkeypatch.setattr(cnn, "STEPS", 100)
    result = sightwalk("detect", "day/a.h5", "--library", "lib", "--json", "--method", *more)
    strongest = result.json["files"][0]["devices"][0]
    assert (strongest["name"], strongest["power_dbm"]) == (
        "analog camera",
        pytest.approx(-55, abs=2),
    )


def test_another_range_is_carried_to_or_its_devices_are_left_out(sightwalk, tmp_path):
    saved(tmp_path / "upper.h5", clip(Placed(CAMERA, -55), analyzer=Analyzer(2440e6, 0.4e6)))
    result = sightwalk("detect", "upper.h5", "--library", "lib")
    assert "analog camera" in result.out
    assert "Left out: cordless phone is strongest at" in result.err
    saved(tmp_path / "far.h5", clip(analyzer=Analyzer(5150e6)))
    far = sightwalk("detect", "far.h5", "--library", "lib", "--json").json["files"][0]
    assert (far["devices"], set(far["left_out"])) == ([], set(DEVICES))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--library", "missing"], "missing does not exist"),
        (["--library", "day/a.h5"], "not a Sightwalk library"),
        (["--library", "lib", "--false-alarm-rate", "5"], "such as 0.05 or 5%"),
        (["--library", "lib", "--last-layer", "bluetooth"], "needs a CNN"),
    ],
)
def test_a_mistake_gets_one_line(sightwalk, words, cause):
    assert cause in sightwalk("detect", "day", *words).refusal


@pytest.mark.slow
def test_the_default_needs_no_torch_and_the_plain_types_no_scipy():
    script = """
import sys
from sightwalk.core.cli.commands import detect, learn, pathloss, study
assert "scipy" not in sys.modules
from sightwalk.gui.main import main
assert main(["detect", "day/a.h5", "--library", "lib"]) == 0 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_recording_out_of_band_is_judged_without_the_devices_that_do_not_fit(sightwalk, tmp_path):
    sweeps = clip(seed=5)
    saved(tmp_path / "day" / "5 GHz.h5", replace(sweeps, frequency_hz=sweeps.frequency_hz + 3e9))
    result = sightwalk("detect", "day", "--library", "lib", "--json")
    assert [bool(each["left_out"]) for each in result.json["files"]] == [True, False, False, False]
    assert "Left out: analog camera" in result.err


def test_uncalibrated_levels_are_never_called_dbm(sightwalk):
    info = WalkInfo(spectrum_unit=Unit.DB, warnings=("Its levels are uncalibrated.",))
    write_walk("sdr.h5", Walk(10, sweeps=clip(Placed(CAMERA, -55)), info=info))
    result = sightwalk("detect", "sdr.h5", "--library", "lib")
    assert " dB " in result.out
    assert "dBm" not in result.out
    assert "uncalibrated" in result.err
    assert (
        sightwalk("detect", "sdr.h5", "--library", "lib", "--json").json["files"][0]["unit"] == "dB"
    )


def test_with_no_library_it_lists_unknowns_and_ranks_the_channels(sightwalk):
    a, b, _ = sightwalk("detect", "day", "--json").json["files"]
    (unknown,) = a["unknowns"]
    assert (a["devices"], a["unknown"], b["unknowns"]) == ([], unknown, [])
    assert (unknown["kind"], unknown["share_of_time"]) == ("steady carrier", 1)
    assert unknown["low_hz"] < 2468e6 < unknown["high_hz"]
    channels = {each["channel"]: each for each in a["channels"]}
    assert channels[11]["interference_dbm"] == pytest.approx(unknown["power_dbm"], abs=0.1)
    assert (channels[11]["interferers"], channels[1]["interferers"]) == (["Unknown 1"], [])
    assert channels[1]["busy_share"] == pytest.approx(0.08, abs=0.03)
    assert a["recommended_channel"] in {1, 6}
    assert "Give --library" in sightwalk("detect", "day", "--method", "nnls").refusal


def test_the_links_own_channel_is_named_with_what_overlaps_it(sightwalk):
    walk = simulate_walk(2, seed=0)
    walk.packets.header["channel_mhz"] = 2462
    write_walk("link.h5", replace(walk, duration_s=10, sweeps=clip(Placed(CAMERA, -55))))
    assert "The link's channel 11 is overlapped by Unknown 1." in sightwalk("detect", "link.h5").out


def test_one_sweep_is_judged_with_a_warning(sightwalk, tmp_path):
    write_walk("one.h5", Walk(1, sweeps=clip(Placed(CAMERA, -55))[:1]))
    result = sightwalk("detect", "one.h5", "--json")
    assert result.json["files"][0]["unknown"]["power_dbm"] == pytest.approx(-55, abs=3)
    assert "kind is a guess" in result.err


def test_an_unknown_is_named_and_kept_from_the_recording_that_holds_it(sightwalk):
    keep = ["learn", "door camera", "day/a.h5", "--library", "new", "--unknown"]
    assert "no Unknown 2. It has Unknown 1: steady carrier" in sightwalk(*keep, "2").refusal
    assert "from a, Unknown 1: steady carrier, 2466 to 2470 MHz" in sightwalk(*keep, "1").out
    a, b, _ = sightwalk("detect", "day", "--library", "new", "--json").json["files"]
    assert ([d["name"] for d in a["devices"]], a["unknown"], b["devices"]) == (
        ["door camera"],
        None,
        [],
    )
    assert "one recording" in sightwalk("learn", "x", "day", *keep[3:], "1").refusal


@pytest.mark.slow
def test_it_says_when_the_campaigns_library_was_not_used(sightwalk, tmp_path):
    assert "--library" not in sightwalk("detect", "day/a.h5").err
    (tmp_path / "lib").rename(tmp_path / "day" / "devices.library")
    assert "day/devices.library" in sightwalk("detect", "day/a.h5").err.split("--library")[1]
