import pytest

from sightwalk.core.interference.library_file import save_library
from sightwalk.core.simulate.channel import LOS_EXPONENT, simulate_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import clip, saved, usual_library
from tests.core.pathloss.planted import ADDRESS, Law, link_walk

# By ordinary least squares, for Zigbee, BLE and Wi-Fi.
EXPONENTS = {"room1": (2.90, 2.06, 1.89), "room2": (1.89, 2.00, 1.87), "room3": (2.07, 2.47, 2.56)}
TABLE = "distance_m,power_dbm\n1,-40\n2,-49.5\n4,-57.5\n8,-67\n"


@pytest.mark.parametrize("room", EXPONENTS)
def test_real_tables_give_their_exponents(sightwalk, data, room):
    for radio, exponent in zip(("zigbee", "ble", "wifi"), EXPONENTS[room], strict=True):
        fit = sightwalk("pathloss", data / "pathloss" / f"{room}_{radio}.csv", "--json").json
        assert fit["exponent"] == pytest.approx(exponent, abs=0.005)
        assert fit["exponent_ci"][0] < exponent < fit["exponent_ci"][1]


@pytest.mark.slow
def test_learn_then_pathloss_plots_a_fit_of_nnls_power(sightwalk, data, tmp_path):
    office, library = data / "office-spectrum", ["--library", tmp_path / "office.library"]
    sightwalk("learn", "--background", office / "background", *library)
    sightwalk("learn", "camera_a", office / "learn" / "camera_a.csv", *library)
    walks = [office / "walks" / name for name in ("00.csv", "03.csv")]  # planted: 3.52 and 3.45
    plot = ["--plot", tmp_path / "fit.svg"]
    fit = sightwalk("pathloss", *walks, *library, "--device", "camera_a", *plot, "--json").json
    assert fit["exponent"] == pytest.approx(3.49, abs=0.25)
    assert 0 < fit["censored"] < fit["points"]
    assert "Free space" in (tmp_path / "fit.svg").read_text()


def test_walks_give_the_links_exponent_by_label(sightwalk, tmp_path):
    for seed in range(3):
        write_walk(
            tmp_path / f"{seed}.h5", simulate_walk(60, seed=seed, rate_hz=20, rx=1, streams=1)
        )
    saved(tmp_path / "sweeps only.h5", clip())
    result = sightwalk("pathloss", tmp_path, "--json")
    assert result.json["los"]["exponent"] == pytest.approx(LOS_EXPONENT, abs=0.35)
    assert result.json["nlos"]["shadowing_db"] > result.json["los"]["shadowing_db"]
    assert "no Wi-Fi packets" in result.json["skipped"][0]["reason"]
    assert [line.split()[0] for line in sightwalk("pathloss", tmp_path).out.splitlines()] == [
        *("Fit", "LOS", "NLOS", "All", "3")
    ]


def test_tables_that_agree_are_one_fit_and_unusable_rows_are_told(sightwalk, tmp_path):
    (tmp_path / "a.csv").write_text(TABLE)
    (tmp_path / "b.csv").write_text(TABLE + "0,-20\n16,\n")
    result = sightwalk("pathloss", tmp_path, tmp_path / "a.csv", "--json")
    assert (result.json["points"], result.json["exponent"]) == (8, pytest.approx(2.96, abs=0.01))
    assert "2 rows" in result.err


def test_real_tables_of_unlike_radios_are_fitted_apart(sightwalk, data):
    fits = sightwalk("pathloss", data / "pathloss", "--json").json["fits"]
    exponents = {fit["name"]: fit["exponent"] for fit in fits}
    for room, expected in EXPONENTS.items():
        found = [exponents[f"{room}_{radio}.csv"] for radio in ("zigbee", "ble", "wifi")]
        assert found == pytest.approx(expected, abs=0.005)


def test_a_column_of_loss_is_taken_only_under_a_heading_that_says_so(sightwalk, tmp_path):
    rows = "1,40\n2,46\n4,52\n8,58\n"
    (tmp_path / "power.csv").write_text(f"distance_m,power_dbm\n{rows}")
    (tmp_path / "loss.csv").write_text(f"distance_m,loss_db\n{rows}")
    assert "power rises with distance" in sightwalk("pathloss", tmp_path / "power.csv").refusal
    found = sightwalk("pathloss", tmp_path, "--json").json
    assert (found["exponent"], found["unit"]) == (pytest.approx(2, abs=0.01), "dB")
    assert [each["file"] for each in found["skipped"]] == [str(tmp_path / "power.csv")]
    assert "dBm" not in sightwalk("pathloss", tmp_path / "loss.csv", "--target", "-70").out


def test_each_group_says_what_it_is_of_and_the_largest_leads(sightwalk, tmp_path):
    laws = {2437: Law(2.5, -42, 0), 5180: Law(3.2, -28, 0)}
    for seed, mhz in enumerate([2437, 5180, 5180]):
        walk = link_walk(laws[mhz], seed=seed, address=ADDRESS + mhz, mhz=mhz, site="Yard")
        write_walk(tmp_path / f"{seed}.h5", walk)
    (tmp_path / "cut.h5").write_bytes((tmp_path / "0.h5").read_bytes()[:999])
    found = sightwalk("pathloss", tmp_path, "--target", "-70", "--coverage", "90%", "--json").json
    assert found["fits"][0].items() <= found.items()
    assert [len(fit["files"]) for fit in found["fits"]] == [2, 1]
    for fit, mhz, band in zip(found["fits"], (5180, 2437), ("5 GHz", "2.4 GHz"), strict=True):
        assert (fit["band"], fit["site"], fit["coverage"]) == (band, "Yard", 0.9)
        assert fit["exponent"] == pytest.approx(laws[mhz].exponent, abs=0.12)
        assert fit["range_ci"][0] < laws[mhz].reach_m(-70, 0.9) < fit["range_ci"][1]
    assert len(found["skipped"]) == 1

    far = sightwalk("pathloss", tmp_path, "--target", "-120", "--json").json
    assert (far["range_m"], far["range_ci"]) == (None, None)
    assert far["range_beyond_m"] == pytest.approx(120, abs=1)


@pytest.mark.parametrize("option", [("--coverage", 0), ("--coverage", 1.5), ("--target", "nan")])
def test_a_meaningless_requirement_is_refused(sightwalk, tmp_path, option):
    (tmp_path / "t.csv").write_text(TABLE)
    result = sightwalk("pathloss", tmp_path / "t.csv", *option)
    assert (bool(result.status), result.out, len(result.err.splitlines())) == (True, "", 1)


def test_what_is_missing_is_named(sightwalk, tmp_path):
    walk, library = saved(tmp_path / "w.h5", clip()), ["--library", tmp_path / "lib"]
    save_library(tmp_path / "lib", usual_library())
    (tmp_path / "near.csv").write_text("distance_m,power_dbm\n1,-40\n1.3,-43\n1.7,-44\n")
    (tmp_path / "t.csv").write_text(TABLE)
    for words, cause in [
        ([walk], "give a library and a device"),
        ([walk, *library], "both --library and --device"),
        ([walk, *library, "--device", "kettle"], "no device named 'kettle'"),
        ([walk, *library, "--device", "bluetooth"], "no distance marks"),
        ([tmp_path / "t.csv", *library, "--device", "bluetooth"], "holds no sweeps"),
        ([tmp_path / "near.csv"], "span too little"),
        ([tmp_path / "gone.csv"], "does not exist"),
    ]:
        assert cause in sightwalk("pathloss", *words).refusal
