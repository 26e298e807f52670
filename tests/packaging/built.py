"""Tests of what `start.py package` built. They run only when this file is named to pytest."""

import hashlib
import math
import os
import shlex
import shutil
import subprocess
import sys
import venv
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import openpyxl
import pypdfium2
import pytest
from PySide6.QtGui import QImage

from sightwalk.core import __version__
from sightwalk.core.errors import SightwalkError
from sightwalk.core.los.background import learned_path, read_learned
from sightwalk.core.los.card import read_card
from sightwalk.core.maps.mapping import power_map
from sightwalk.core.measurements import Walk
from sightwalk.core.simulate.channel import LOS_EXPONENT, simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.floors import Floor, simulate_floor_walk, stop_and_go
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.floor_plans import FloorPlan, save_floor_plan
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.main import COMMANDS
from tests.core.formats import helpers as atheros
from tests.core.radios.esp32 import printed as esp32
from tests.core.radios.feitcsi import test_feitcsi as feitcsi
from tests.core.radios.intel5300 import test_intel5300 as intel5300
from tests.core.radios.nexmon import test_nexmon as nexmon
from tests.gui import plans
from tests.packaging.frozen import ROOT, Frozen, built, output_of, wait_for

CAMERA = EMITTERS["analog camera"]
TRANSMITTER = (18, 8)
PDF_PICTURE = pypdfium2.raw.FPDF_PAGEOBJ_IMAGE


@pytest.fixture(scope="module")
def screen():
    """A real X server where there is one, which also proves Qt's X11 plugin."""
    if not shutil.which("Xvfb"):
        yield {"QT_QPA_PLATFORM": "offscreen"}
        return
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield {"QT_QPA_PLATFORM": "xcb", "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("portable")
    output_of("tar", "-xzf", built("sightwalk-{version}-linux-*.tar.gz"), "-C", place)
    yield place / "sightwalk"
    shutil.rmtree(place)


@pytest.fixture
def frozen(folder, screen, tmp_path):
    return Frozen(folder, tmp_path, screen)


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    place = tmp_path_factory.mktemp("campaign")
    for seed in range(3):
        walk = simulate_walk(40, seed=seed, rx=1, streams=1)
        sweeps = simulate_sweeps([Placed(CAMERA, -35, walk.marks)], 40, seed=seed)
        write_walk(place / f"walk {seed}.h5", replace(walk, sweeps=sweeps))
    return place


@pytest.fixture
def site(tmp_path, qapp):
    """A survey of one floor, whose plan is a JPEG."""
    (site := tmp_path / "site").mkdir()
    plans.picture(room="black").save(str(picture := site / "plan.jpg"))
    save_floor_plan(site, FloorPlan("Ground", picture, (plans.WIDTH, plans.HEIGHT), 0.04))
    route = stop_and_go([(x_m, y_m) for x_m in range(4, 30, 6) for y_m in (4, 10, 16)], 1.0, 0.1)
    walk = simulate_floor_walk(Floor(transmitter=TRANSMITTER), route)
    write_walk(site / "walk.h5", replace(walk, info=replace(walk.info, floor="Ground")))
    return site


def nexmon_capture():
    frames = [nexmon.frame(nexmon.datagram(nexmon.noise(row), row)) for row in range(6)]
    opening, records = nexmon.written(frames, "pcapng")
    return opening + b"".join(records)


LOGS = {
    "atheros": lambda: atheros.log(atheros.steady_records(6, iq=atheros.some_iq())),
    "esp32": lambda: b"".join(esp32.lines(6)),
    "feitcsi": lambda: b"".join(feitcsi.planted(0, count=6)[0]),
    "intel5300": lambda: b"".join(intel5300.planted(0, count=6)[0]),
    "nexmon": nexmon_capture,
}


def test_every_command_loads(frozen):
    assert frozen.run("--version").split() == ["sightwalk", __version__]
    for command in COMMANDS:
        assert frozen.run(command, "--help").startswith(f"usage: sightwalk {command}")


def test_the_window_records_both_stand_ins_and_the_walk_reopens(frozen, tmp_path):
    (folder := tmp_path / "site").mkdir()

    def has_both_streams():
        with suppress(SightwalkError, OSError):
            walk = open_walk(folder / "walk 001.h5", recover=False)
            return len(walk.packets) >= 300 and len(walk.sweeps) >= 10
        return False

    with frozen.running("emulate") as instruments:
        sources = shlex.split(instruments.stderr.readline().partition("sightwalk")[2])
        with frozen.running(folder, *sources, "--record") as window:
            wait_for(has_both_streams, window)
    (path,) = folder.glob("*.h5*")
    summary = frozen.json("info", path)
    assert path.suffix == ".h5"
    assert summary["csi"]["packets"] >= 300
    assert summary["spectrum"]["sweeps"] >= 10
    shutil.rmtree(stored := tmp_path / ".cache/sightwalk/results", ignore_errors=True)
    with frozen.running(path) as window:
        wait_for(lambda: any(stored.glob("[!.]*")), window)  # Review has scored it
    frozen.run("predict", path, "-o", "verdicts.csv")
    assert (tmp_path / "verdicts.csv").read_text().count("LOS") > 100


@pytest.mark.parametrize("radio", LOGS)
def test_it_imports_each_radios_file(frozen, tmp_path, radio):
    (log := tmp_path / "log").write_bytes(LOGS[radio]())
    assert frozen.json("import", log, "-o", "walk.h5")["csi"]["packets"] == 6
    walk = open_walk(tmp_path / "walk.h5")
    assert walk.info.radio == radio
    assert np.array_equal(walk.packets[:].iq, open_walk(log).packets[:].iq)


@pytest.mark.parametrize(
    ("radio", "way"), [("esp32", "port"), ("nexmon", "udp"), ("intel5300", "tcp")]
)
def test_it_records_each_live_radio(frozen, tmp_path, radio, way):
    target = "esp32:board" if way == "port" else str(free_loopback_address(way))
    with frozen.running("emulate", "--csi", target, "--radio", radio, "--loop") as instrument:
        source = shlex.split(instrument.stderr.readline().partition("sightwalk")[2])
        recorded = frozen.json("record", *source, "--seconds", "8", "-o", "walk.h5")
    assert recorded["csi"]["packets"] > 100
    assert open_walk(tmp_path / "walk.h5").info.radio == radio
    assert frozen.json("predict", "walk.h5", "-o", "verdicts.csv")["windows"] > 0


def test_the_window_keeps_a_track_record_and_learns(frozen, campaign, tmp_path):
    folder = shutil.copytree(campaign, tmp_path / "site")
    with frozen.running(folder) as window:
        wait_for(learned_path(folder).exists, window)
    assert len(read_card(learned_path(folder)).walks) == 3
    assert read_learned(folder).comparison.walks == 3
    (record,) = frozen.json("info", folder)["track_record"]
    assert record["walks"] == 3
    assert record["scores"]["balanced_accuracy"] > 0.6


def test_the_window_reads_a_plan_in_each_format(frozen, tmp_path, qapp):
    """Its dialog keeps the page that it shows in the temporary folder."""
    for source in plans.write_each(tmp_path):
        with frozen.running(source) as window:

            def shows_plan():
                pages = tmp_path.glob("sightwalk-*/page 1.*")
                return any(not QImage(str(page)).isNull() for page in pages)

            wait_for(shows_plan, window)
            (page,) = tmp_path.glob("sightwalk-*/page 1.*")
            assert plans.colour_at(page, 0.15, 0.2).name() == "#ff0000", source
        assert not page.exists()


def test_it_locates_a_source_and_draws_it_on_a_jpeg(frozen, site, tmp_path):
    found = frozen.json("locate", site, "--plot", "where.svg")
    assert math.dist((found["x_m"], found["y_m"]), TRANSMITTER) < 3
    drawing = (tmp_path / "where.svg").read_text()
    assert "Best estimate" in drawing
    assert "cannot be read" not in drawing


def test_it_draws_the_map_that_the_source_does(frozen, site, tmp_path):
    assert frozen.json("map", site, "-o", "map.csv", "--plot", "map.png")["places"] >= 15
    drawn = np.genfromtxt(tmp_path / "map.csv", delimiter=",", names=True)
    expected = power_map(site).at(drawn["x_m"], drawn["y_m"]).power_dbm
    assert drawn["power_dbm"] == pytest.approx(expected, abs=0.1)
    assert not QImage(str(tmp_path / "map.png")).isNull()


def test_the_demo_starts_and_scores_its_walks(frozen, tmp_path):
    with frozen.running("demo", "site") as window:
        wait_for((tmp_path / "site/sightwalk-campaign.record").exists, window)


def test_it_trains_scores_and_draws(frozen, campaign, tmp_path):
    outputs = ("-o", "site.model", "--plot", "training.png")
    trained = frozen.json("train", campaign, "--effort", "0.1", "--against", "starter", *outputs)
    assert trained["comparison"]["walks"] == len(trained["by_walk"]) == 3
    write_walk(tmp_path / "unseen.h5", simulate_walk(30, seed=99))
    scores = frozen.json("evaluate", "unseen.h5", "--model", "site.model", "--plot", "scores.svg")
    assert scores["windows"] > 0
    assert "t-SNE" in (tmp_path / "scores.svg").read_text()
    frozen.run("study", "architectures", campaign, "--effort", "0.02")
    assert frozen.json("study", "walks", campaign, "--effort", "0.02")["rows"]
    assert frozen.json("study", "labels", campaign)["short"]
    frozen.run("predict", campaign / "walk 0.h5", "--model", "site.model", "-o", "verdicts.csv")
    assert (tmp_path / "verdicts.csv").read_text().startswith("time_s,p_los,decision")
    assert (tmp_path / "training.png").stat().st_size > 10_000


def test_it_finds_an_unknown_with_no_library_and_keeps_it(frozen, campaign):
    walk, library = campaign / "walk 0.h5", ("--library", "site.library")
    (found,) = frozen.json("detect", walk)["files"]
    assert found["unknown"]["kind"] == "steady carrier"
    assert found["recommended_channel"] in (1, 6, 11)
    frozen.run("learn", "camera", walk, "--unknown", "1", *library)
    (found,) = frozen.json("detect", campaign / "walk 1.h5", *library)["files"]
    assert [device["name"] for device in found["devices"]] == ["camera"]


def test_it_learns_detects_and_fits(frozen, campaign, tmp_path):
    for name, scene in {"quiet": [], "lesson": [Placed(CAMERA, -45)]}.items():
        write_walk(tmp_path / f"{name}.h5", Walk(30, sweeps=simulate_sweeps(scene, 30, seed=5)))
    library = ("--library", "site.library")
    frozen.run("learn", "--background", "quiet.h5", *library)
    frozen.run("learn", "camera", "lesson.h5", *library)
    (found,) = frozen.json("detect", campaign / "walk 0.h5", *library)["files"]
    assert [device["name"] for device in found["devices"]] == ["camera"]
    frozen.run("detect", "lesson.h5", *library, "--method", "cnn-sigmoid")
    fit = frozen.json("pathloss", campaign, *library, "--device", "camera", "--plot", "fit.svg")
    assert fit["exponent"] == pytest.approx(Placed(CAMERA, 0).exponent, abs=1)
    assert frozen.json("pathloss", campaign)["exponent"] > LOS_EXPONENT - 1


def test_it_reads_a_workbook(frozen, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Distance (m)", "RSSI (dBm)"])
    for metres in range(1, 41):
        book.active.append([metres, -40 - 30 * math.log10(metres) + (-1) ** metres])
    book.save(tmp_path / "table.xlsx")
    assert frozen.json("pathloss", "table.xlsx")["exponent"] == pytest.approx(3, abs=0.1)


def test_the_pdf_report_has_its_words_and_pictures(frozen, campaign, site, tmp_path):
    shutil.copytree(campaign, site, dirs_exist_ok=True)
    frozen.run("report", site, "-o", "report.pdf")
    with pypdfium2.PdfDocument(tmp_path / "report.pdf") as pages:
        text = " ".join(page.get_textpage().get_text_range() for page in pages)
        pictures = [each for page in pages for each in page.get_objects([PDF_PICTURE])]
    for words in ("Findings", "Page 1 of", "walk 2", "Ground", "steady carrier", "Path loss"):
        assert words in " ".join(text.split())
    assert len(pictures) >= 4


def test_the_hand_over_is_whole_and_opens(frozen, campaign, site, tmp_path):
    shutil.copytree(campaign, site, dirs_exist_ok=True)
    frozen.run("export", site, "-o", folder := tmp_path / "out", "--format", "mat", "--mask")
    lines = (folder / "SHA256SUMS").read_text().splitlines()
    sums = dict(reversed(line.split(maxsplit=1)) for line in lines)
    for name, digest in sums.items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
    assert {"report.html", "index.csv", "plan.jpg", "maps/Ground.stops.csv"} <= set(sums)
    assert {"verdicts.csv", "stops.csv", "devices.csv", "channels.csv", "fits.csv"} <= set(sums)
    assert frozen.json("info", folder / "walk 0.mat")["csi"]["packets"] > 3000
    assert len(frozen.json("info", folder)["files"]) == 4


def test_help_can_show_a_licence_for_what_is_bundled(folder):
    bundled = {each.name: each for each in metadata.distributions(path=[str(folder / "_internal")])}
    for name in ("CPython", "Qt6", "xcb_util", "numpy", "scipy", "torch", "h5py", "pyqtgraph"):
        texts = [file for file in bundled[name].files if file.name.startswith("LICENSE")]
        assert any(file.locate().is_file() for file in texts), name
    assert any(file.name == "LICENSE" for file in bundled["dpkt"].files)
    assert any(
        file.name == "pdfium.txt" and file.locate().is_file() for file in bundled["pypdfium2"].files
    )
    assert not {"pytest", "pyinstaller", "mypy"} & set(bundled)


def test_every_resource_is_bundled(folder):
    def names(place):
        return {file.name for file in place.iterdir() if file.is_file()}

    assert names(folder / "_internal/sightwalk/resources") >= names(ROOT / "resources")


def test_the_archive_adds_itself_to_a_users_menu(folder, tmp_path):
    output_of(folder / "install.sh", env={"PATH": os.defpath, "HOME": tmp_path})
    entry = (tmp_path / ".local/share/applications/sightwalk.desktop").read_text()
    program, _ = shlex.split(entry.partition("Exec=")[2])
    assert __version__ in output_of(program, "--version")


def test_the_deb_holds_the_program_and_its_desktop_files():
    package = built("sightwalk_{version}_*.deb")
    contents = output_of("dpkg-deb", "--contents", package)
    for name in ("sightwalk.desktop", "sightwalk.svg", "sightwalk.xml", "70-sightwalk.rules"):
        assert name in contents
    assert "./usr/bin/sightwalk -> /opt/sightwalk/sightwalk" in contents
    assert "python" not in output_of("dpkg-deb", "--field", package, "Depends")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_gives_a_working_command_outside_the_checkout(source, campaign, tmp_path):
    """The new environment borrows this one's libraries, but not its editable Sightwalk."""
    venv.create(home := tmp_path / "environment", symlinks=True)
    (site,) = home.glob("lib/python*/site-packages")
    (site / "borrowed.pth").write_text(str(Path(np.__file__).parents[1]))
    wanted = built("sightwalk-{version}-*.whl") if source == "wheel" else f"git+{ROOT.as_uri()}"
    options = ("--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed")
    output_of(sys.executable, "-m", "pip", "--python", home, "install", *options, wanted)
    assert (site / "sightwalk" / "resources" / "starter.model").is_file()
    output_of(
        home / "bin/sightwalk", "report", campaign / "walk 0.h5", "-o", "a.html", cwd=tmp_path
    )
    assert "walk 0" in (tmp_path / "a.html").read_text()
    output_of(home / "bin/python", "-c", "from sightwalk import open_walk", cwd=tmp_path)
