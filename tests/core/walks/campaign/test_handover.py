import csv
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import StorageError
from sightwalk.core.formats.bundle import BundleFormat
from sightwalk.core.measurements import Gap, Marks, Stream, format_address
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.handover import hand_over
from sightwalk.core.walks.campaign.masking import Mask
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.formats.helpers import log, saved, steady_records
from tests.core.walks.helpers import (
    INFO,
    ROUTER,
    assert_same_walk,
    names_in,
    recordings_in,
    remarks_of,
    some_walk,
)

PASSER_BY, NEVER_HEARD = 0x7C1122AABBCC, 0xD85544332211
NOTE = "=cmd|' /C calc'!A0, router 04-F0-21-0A-1B-2C, Süd"
MODEL = BundleFormat("model", 1)


@pytest.fixture
def campaign(tmp_path):
    """Addresses are planted everywhere that they could be."""
    folder = tmp_path / "Plant 2"
    (folder / "day 2").mkdir(parents=True)
    settings = {"transmitter": NEVER_HEARD, "heard": [ROUTER], "note": "04f0.210a.1b2c"}
    info = replace(
        INFO, transmitter=ROUTER, instruments={"csi": settings}, warnings=("d8:55:44:33:22:11",)
    )
    gaps = (Gap(0, 0.1, Stream.CSI, "04:f0:21:0a:1b:2c not heard"),)
    write_walk(folder / "walk 001.h5", some_walk(1, info=info, gaps=gaps))
    saved(folder / "day 2", log(steady_records(9, sender=PASSER_BY)), "by 7C1122AABBCC.dat")
    MODEL.write(folder / "site.model", {}, {"walks": ["by 7C1122AABBCC"]})
    campaign = Campaign(folder)
    campaign.update(site="Plant 2", transmitter=ROUTER, model="site.model")
    campaign.annotate(folder / "walk 001.h5", NOTE)
    campaign.exclude(folder / "day 2" / "by 7C1122AABBCC.dat")
    return folder


def leaks(folder):
    everything = b"".join(
        bytes(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
        for path in folder.rglob("*")
    )
    found = set()
    for address in (ROUTER, PASSER_BY, NEVER_HEARD):
        spelled = ".?".join(format_address(address).split(":")).encode()
        raw = (address.to_bytes(6, "big"), address.to_bytes(6, "little"), b"%d" % address)
        if re.search(spelled, everything, re.I) or any(form in everything for form in raw):
            found.add(address)
    return found


def test_the_folder_is_the_same_campaign_with_each_walk_once(campaign, tmp_path):
    out = tmp_path / "out"
    walks = hand_over(campaign, out).walks
    assert walks == recordings_in(out)[0] == [out / "walk 001.h5", out / "day 2/by 7C1122AABBCC.h5"]
    assert_same_walk(open_walk(walks[0]), open_walk(campaign / "walk 001.h5"))
    assert len(open_walk(out / "walk 001.csv").sweeps) == 5
    assert open_walk(walks[1]).site == "day 2"
    copy = Campaign(out)
    assert copy.plan == Campaign(campaign).plan
    assert (remarks_of(walks[0]).note, remarks_of(walks[1]).excluded) == (NOTE, True)
    assert leaks(out) == {ROUTER, PASSER_BY, NEVER_HEARD}
    with (out / "index.csv").open(encoding="utf-8-sig", newline="") as file:
        first, _ = csv.DictReader(file)
    assert (first["note"], first["packets"], first["los_s"]) == (f"'{NOTE}", "100", "0.4")


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs sha256sum")
def test_checksums_cover_every_file_and_the_report(campaign, tmp_path):
    out = tmp_path / "out"
    hand_over(campaign, out, add_files=lambda draft, _: (draft / "report.html").write_text("ok"))
    command = ["sha256sum", "--strict", "-c", "SHA256SUMS"]
    checked = subprocess.run(command, cwd=out, capture_output=True, text=True, check=True).stdout
    assert "report.html: OK" in checked
    assert checked.count(": OK") == sum(path.is_file() for path in out.rglob("*")) - 1


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".dat"])
def test_masking_leaves_no_address_anywhere(campaign, tmp_path, suffix):
    out = tmp_path / "out"
    done = hand_over(campaign, out, mask_addresses=True, suffix=suffix)
    first, second = map(open_walk, done.walks)
    assert not leaks(out)
    assert first.packets[:].usable.all()
    assert first.info.transmitter == Campaign(out).plan.transmitter
    assert first.info.transmitter != second.packets[:].header["transmitter"][0]
    assert MODEL.read(out / "site.model")[1] == {"walks": [second.name]}


@pytest.fixture
def mask():
    mask = Mask()
    mask.address(ROUTER)
    return mask


@pytest.mark.parametrize(
    "text",
    [
        *("202603020900", "26-03-02_09-00-00", "2026-03-02-09-00-00", "2024-01-15_10:30:00"),
        *("stops at 10-12-14-16-18-20 m", "udp://127.0.0.1:5563", "/dev/ttyUSB0", "LOS/NLOS 1/2/3"),
        *("100 packets/s, 5 sweeps/s", "a decade of faded facades", "east / west / north"),
    ],
)
def test_masking_leaves_other_text_alone(mask, text):
    assert mask.text(text) == text


@given(
    st.sampled_from(["", "2024-01-15_", "walk_003_", "mac", "MAC:", "device-", "10:30:", "0x"]),
    st.sampled_from(["", ":", "-", "_", ".", " ", "%3A", ", 0x"]),
    st.booleans(),
    st.sampled_from(["", "-2", "a", ".dat", ":80"]),
)
def test_a_known_address_is_masked_in_any_spelling(before, between, capitals, after):
    (mask := Mask()).address(ROUTER)
    spelled = format_address(ROUTER).replace(":", between)
    masked = "06:53:57:00:00:01".replace(":", between)
    text = before + (spelled.upper() if capitals else spelled) + after
    assert mask.text(text).lower() == (before + masked + after).lower()


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("at 4:f0:21:a:1b:2c on en0", "at 06:53:57:00:00:01 on en0"),
        ("fe80::6f0:21ff:fe0a:1b2c", "fe80::0453:57ff:fe00:0001"),
        (f"id {ROUTER}", f"id {0x065357000001}"),
        ("2024-01-15-d8-55-44-33-22-11", "2024-01-15-06-53-57-00-00-02"),
        ("from /home/jo/Plant 2/a.dat, once", "from a.dat, once"),
        ("from /home/jo.", "from ~."),
        (r"C:\Users\Jo Bloggs\a.dat is cut", "a.dat is cut"),
    ],
)
def test_other_forms_of_addresses_and_paths(mask, text, masked):
    assert mask.text(text) == masked


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--mask",)])
@pytest.mark.slow
def test_no_path_of_this_computer_is_handed_over(sightwalk, tmp_path, options):
    (folder := tmp_path / "private-name" / "site").mkdir(parents=True)
    info = replace(
        INFO,
        instruments={"csi": {"source": str(folder / "a log.dat")}},
        warnings=(f"The start of this walk could not be read back from {folder}.",),
    )
    write_walk(folder / "a.h5", some_walk(1, info=info))
    write_walk(folder / "no marks.h5", some_walk(2, marks=Marks()))
    (folder / "cut.h5").write_bytes((folder / "a.h5").read_bytes()[:3000])
    out = tmp_path / "private-name" / "out"
    done = sightwalk("export", folder, "-o", out, "--json", *options).json
    assert [Path(each["file"]).name for each in done["skipped"]] == ["cut.h5"]
    assert "cut.h5" in (out / "report.html").read_text("utf-8")
    assert not [file.name for file in out.iterdir() if b"private-name" in file.read_bytes()]
    assert open_walk(out / "a.h5").info.instruments["csi"]["source"] == "a log.dat"


REPLACE_AND_DIE = """
import os, sys, pathlib
from sightwalk.core.walks.campaign.handover import hand_over
source, out = map(pathlib.Path, sys.argv[1:])
sys.addaudithook(lambda event, it: event == "os.rename" and str(it[1]) == str(out) and os._exit(9))
hand_over(source, out, force=True)
"""


@pytest.mark.slow
def test_a_kill_while_replacing_leaves_the_earlier_hand_over_in_sight(campaign, tmp_path):
    hand_over(campaign, out := tmp_path / "out")
    sums = (out / "SHA256SUMS").read_bytes()
    assert subprocess.run([sys.executable, "-c", REPLACE_AND_DIE, campaign, out]).returncode == 9
    (earlier,) = tmp_path.glob("out*")
    assert (earlier / "SHA256SUMS").read_bytes() == sums


def test_a_table_that_was_changed_after_the_hand_over_is_judged_by_its_content(campaign, tmp_path):
    hand_over(campaign, out := tmp_path / "out")
    export_walk(some_walk(3), out / "walk 001.csv", force=True)
    assert out / "walk 001.csv" in recordings_in(out)[0]


def test_names_that_would_clash_are_kept_apart(tmp_path):
    (source := tmp_path / "in").mkdir()
    for records, name in enumerate(
        ("a.dat", "A.log", "a.labels.dat", "index.dat", "x\ny:z.dat"), 2
    ):
        saved(source, log(steady_records(records)), name)
    names = [path.stem for path in hand_over(source, tmp_path / "out").walks]
    assert names == ["A", "a (2)", "a.labels (2)", "index (2)", "x_y_z"]


def test_a_failure_leaves_nothing(campaign, tmp_path):
    def fail(draft, missing):
        raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        hand_over(campaign, tmp_path / "out", add_files=fail)
    assert names_in(tmp_path) == ["Plant 2"]


def test_only_an_untouched_hand_over_is_ever_replaced(campaign, tmp_path):
    (out := tmp_path / "out").mkdir()
    hand_over(campaign, out)
    with pytest.raises(StorageError, match="not empty"):
        hand_over(campaign, out)
    hand_over(campaign, out, mask_addresses=True, force=True)
    assert not leaks(out)
    mine = saved(out, "mine", "notes.txt")
    with pytest.raises(StorageError, match="not empty"):
        hand_over(campaign, out, force=True)
    assert mine.exists()
    with pytest.raises(StorageError, match="overlaps"):
        hand_over(campaign, campaign / "out")


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_table_is_masked_in_the_encoding_that_it_was_saved_in(campaign, tmp_path, codec):
    table = "\ufeffdistance_m,rssi_dbm,remark\n1,-40,Büro {}\n2,-46,\n4,-52,\n"
    (campaign / "tape.csv").write_bytes(table.format("a4:2b:b0:11:22:33").encode(codec))
    hand_over(campaign, out := tmp_path / "out", mask_addresses=True)
    masked = (out / "tape.csv").read_bytes().decode(codec)
    address = masked.split("Büro ")[1][:17]
    assert address.startswith("06:53:57:")
    assert masked == table.format(address)


@pytest.mark.parametrize(
    ("own", "masked"),
    [("F4:12:FA:9B:3C:7D", "06:53:57:00:00:01"), ("7CDFA1E2B3C4", "065357000001")],
)
def test_a_boards_own_address_is_masked_in_the_name_of_its_port(own, masked):
    source = "esp32:/dev/serial/by-id/usb-Espressif_ESP32-S3_{}-if00"
    assert Mask().text(source.format(own)) == source.format(masked)
