import gzip
import hashlib
import json
import shutil
from collections import Counter
from pathlib import Path

import h5py
import pytest

from sightwalk.core.measurements import MarksFrom
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.opening import open_walk, open_walks
from tests.core.formats.helpers import SENDER, cumulative_csv, log, saved, some_iq, steady_records
from tests.core.walks.helpers import names_in, remarks_of


def test_every_real_log_imports_bit_exact(data, sightwalk, tmp_path):
    logs = json.loads((data / "atheros" / "expected.json").read_text())
    assert len(logs) == 17
    for name, expected in logs.items():
        walk = tmp_path / f"{name}.h5"
        warnings = sightwalk("import", data / "atheros" / name, "-o", walk, "--json").json[
            "warnings"
        ]
        with h5py.File(walk) as file:
            iq, shapes = file["csi/iq"][:], file["csi/shape"][:]
        real = [packet[:t, :r, :s] for packet, (t, r, s) in zip(iq, shapes, strict=True) if t]
        digest = hashlib.sha256(b"".join(packet.astype("<i2").tobytes() for packet in real))
        assert (len(iq), len(real)) == (expected["records"], expected["with_csi"]), name
        assert Counter("{}x{}x{}".format(*p.shape) for p in real) == expected["shapes"], name
        assert digest.hexdigest() == expected["iq_sha256"], name
        cut = f"The log ends inside a record; its last {expected['bytes_cut']} bytes were left out."
        assert warnings == [cut] * (expected["bytes_cut"] > 0), name


def test_sidecars_come_along_and_no_traffic_does(sightwalk, tmp_path):
    source = saved(tmp_path, log(steady_records(100)), "a.dat")
    saved(tmp_path, "start_s,end_s,label\n0,0.25,LOS\n", "a.labels.csv")
    assert sightwalk("import", source, "-o", tmp_path / "a.h5", "--site", "Plant 2").status == 0
    assert sightwalk("info", tmp_path / "a.h5", "--json").json["labels"]["los_s"] == 0.25
    assert open_walk(tmp_path / "a.h5").site == "Plant 2"
    assert b"secret" not in (tmp_path / "a.h5").read_bytes()
    assert open_walks(tmp_path).inputs.used == (tmp_path / "a.h5",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear diary", "not a CSI log"),
        (bytes(range(256)) * 99, "not a CSI log"),
        (b"x" * 2**25, "over the limit"),
        (b"\x1f\x8b\x08", "gzipped, and damaged"),
        (b"\x89HDF\r\n\x1a\n", "damaged"),
        (b"distance_m,power_dbm\n1,-40\n", "pathloss"),
        (cumulative_csv().split("\r\n0,")[0], "no sweeps"),
    ],
    ids=["empty", "text", "binary", "one line", "gzip", "walk", "distances", "header only"],
)
def test_a_wrong_file_gets_one_line_and_nothing_is_written(sightwalk, tmp_path, content, cause):
    result = sightwalk("import", saved(tmp_path, content), "-o", tmp_path / "a.h5")
    assert cause in result.refusal
    assert result.err.count("\n") == 1
    assert names_in(tmp_path) == ["file.csv"]


def test_missing_files_and_folders(sightwalk, tmp_path):
    output = tmp_path / "a.h5"
    assert "does not exist" in sightwalk("import", tmp_path / "no.dat", "-o", output).refusal
    assert "folder" in sightwalk("import", tmp_path, "-o", output).refusal


def test_a_walk_is_not_written_under_the_name_of_an_export(sightwalk, tmp_path):
    source, output = saved(tmp_path, cumulative_csv()), tmp_path / "table.csv"
    assert "use export" in sightwalk("import", source, "-o", output).refusal
    assert not output.exists()


def test_nothing_is_overwritten_unasked_and_the_source_never(sightwalk, tmp_path):
    source, output = saved(tmp_path, cumulative_csv()), saved(tmp_path, "mine", "a.h5")
    assert "--force" in sightwalk("import", source, "-o", output).refusal
    assert output.read_text() == "mine"
    assert "being read" in sightwalk("import", source, "-o", source, "--force").refusal
    assert sightwalk("import", source, "-o", output, "--force").status == 0
    assert len(open_walk(output).sweeps) == 3


def some_log(seed):
    return log(steady_records(10, iq=some_iq(seed)))


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs" / "cellar").mkdir(parents=True)
    saved(folder, gzip.compress(some_log(1)), "a.dat.gz")
    saved(folder, "start_s,end_s,label\n0,0.05,LOS\n", "a.labels.csv")
    saved(folder.parent, some_log(2), "hall.dat")
    saved(folder.parent, cumulative_csv(), "hall.csv")
    saved(folder.parent, b"MATLAB 5.0 MAT-file" + bytes(200), "broken.mat")
    return folder.parent


def test_a_folder_is_imported_past_a_bad_file_and_no_namesake_is_lost(sightwalk, logs, tmp_path):
    out = tmp_path / "walks"
    result = sightwalk("import", logs, "-o", out, "--marks-from", "camera", "--json")
    assert [Path(each["file"]).name for each in result.json["skipped"]] == ["broken.mat"]
    made = {Path(each["walk"]).relative_to(out).as_posix() for each in result.json["walks"]}
    assert made == {"hall.h5", "hall (2).h5", "cellar/a.h5"}
    assert "3 of 3" in result.err
    walk = open_walk(out / "cellar" / "a.h5")
    assert (walk.site, len(walk.labels), walk.info.marks_from) == ("cellar", 1, MarksFrom("camera"))


def test_importing_again_adds_nothing_and_force_replaces_only_the_same(sightwalk, logs, tmp_path):
    (out := tmp_path / "walks").mkdir()
    saved(out, "mine", "a.h5")
    files = sorted((logs / "cellar").iterdir())
    assert sightwalk("import", *files, "-o", out).status == 0
    (skipped,) = sightwalk("import", *files, "-o", out, "--json").json["skipped"]
    assert "imported already" in skipped["reason"]
    saved(logs / "cellar", "start_s,end_s,label\n0,0.05,NLOS\n", "a.labels.csv")
    assert sightwalk("import", *files, "-o", out, "--force", "--marks-from", "link").status == 0
    assert (names_in(out), (out / "a.h5").read_text()) == (["a (2).h5", "a.h5"], "mine")
    walk = open_walk(out / "a (2).h5")
    assert (walk.labels.los.tolist(), walk.info.marks_from) == ([0], MarksFrom())


def test_a_route_is_put_on_the_floor_that_is_named(sightwalk, logs, tmp_path):
    result = sightwalk("import", logs / "hall.dat", "-o", tmp_path / "a.h5", "--floor", "2 east")
    assert result.status == 0
    assert open_walk(tmp_path / "a.h5").info.floor == "2 east"


def test_many_files_need_a_folder(sightwalk, logs, tmp_path):
    assert "Give a folder" in sightwalk("import", logs, "-o", tmp_path / "a.h5").refusal


def test_an_import_takes_its_campaigns_transmitter_and_exclusion(sightwalk, tmp_path):
    (folder := tmp_path / "campaign").mkdir()
    busier = steady_records(20, iq=some_iq(), sender=7)
    source = saved(folder, log(busier + steady_records(5, 5_200_000, iq=some_iq(1))), "a.dat")
    saved(
        folder,
        'transmitter = "04:f0:21:0a:1b:2c"\n[walks."a.dat"]\nexcluded = true\n',
        "sightwalk-campaign.toml",
    )
    assert sightwalk("import", source, "-o", tmp_path / "a.h5").status == 0
    assert sightwalk("import", folder, "-o", tmp_path / "all").status == 0
    packets = open_walk(tmp_path / "a.h5").packets[:]
    assert set(packets.header["transmitter"][packets.usable]) == {SENDER}
    assert [entry.excluded for entry in Campaign(tmp_path / "all").listing().entries] == [True]


@pytest.mark.parametrize("output", ["new/a.h5", "new"])
def test_a_version_1_walk_is_copied_as_version_2_and_stays_excluded(
    data, sightwalk, tmp_path, output
):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    new.mkdir()
    source = Path(shutil.copyfile(data / "released/version-1/walk 001.h5", old / "a.h5"))
    Campaign(old).exclude(source)
    assert sightwalk("import", source, "-o", tmp_path / output).status == 0
    with h5py.File(source) as before, h5py.File(new / "a.h5") as after:
        assert (before.attrs["version"], after.attrs["version"]) == (1, 2)
        assert (before["csi/iq"][:] == after["csi/iq"][:]).all()
    assert remarks_of(new / "a.h5").excluded
    assert sightwalk("import", new, "-o", new, "--json").json["walks"] == []
