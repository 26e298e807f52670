"""Whatever befalls a campaign, the window, the commands and the report take what was planted."""

import os
import random
import re
import shutil
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import h5py
import pytest

from sightwalk.core.interference.library import Library
from sightwalk.core.interference.library_file import save_library
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.campaign.handover import hand_over
from sightwalk.core.walks.campaign.related_files import related_files
from sightwalk.core.walks.export import export_walk
from sightwalk.core.walks.opening import open_walk, open_walks
from sightwalk.core.walks.walk_file import write_walk

CAMERA = EMITTERS["analog camera"]
LONG = os.environ.get("SIGHTWALK_CAMPAIGNS")


@dataclass
class Planted:
    seconds: int  # no two recordings last equally long
    files: list[Path] = field(default_factory=list)  # those that can be read
    excluded: bool = False
    note: str = ""


class Mishaps:
    """A campaign, the things that people do to one, and the truth about it."""

    def __init__(self, top, seed):
        self.random, self.numbers = random.Random(seed), count(1)
        self.top, self.folder = top, top / "campaign"
        (self.folder / "day 2").mkdir(parents=True)
        self.planted, self.cut, self.damaged = [], [], set()
        self.safe = self.record()  # nothing befalls it, so that there is always a result
        self.planted.clear()

    def happen(self, steps):
        for _ in range(3):
            self.record()
        deeds = [self.move, self.rename, self.copy, self.export, self.import_, self.exclude]
        deeds += [self.exclude, self.annotate, self.cut_short, self.zero_a_block, self.hand_over]
        for _ in range(steps):
            readable = [each for each in self.planted if each.files]
            if not readable or self.random.random() < 0.1:
                self.record()
                continue
            planted = self.random.choice(readable)
            self.random.choice(deeds)(planted, self.random.choice(planted.files))
        return self

    @property
    def included(self):
        kept = [self.safe, *(each for each in self.planted if each.files and not each.excluded)]
        return sorted(each.seconds for each in kept)

    def seconds_of(self, files):
        """Name files by the recording that was planted in each."""
        planted = {f: each.seconds for each in (self.safe, *self.planted) for f in each.files}
        return sorted(planted[self.folder / file] for file in files)

    def new_path(self, suffix):
        folder = self.random.choice([self.folder, self.folder / "day 2"])
        folder.mkdir(exist_ok=True)
        return folder / f"file {next(self.numbers)}{suffix}"

    def record(self):
        seconds = 8 + next(self.numbers)
        walk = simulate_walk(seconds, seed=seconds, rx=1, streams=1, rate_hz=50)
        walk = replace(walk, sweeps=simulate_sweeps([Placed(CAMERA, -50)], 3, seed=seconds))
        logs = [f for each in self.planted for f in each.files if f.suffix == ".npz"]
        path = logs[0].with_suffix(".h5") if logs else None  # a namesake, and no copy
        path = path if path and not path.exists() else self.new_path(".h5")
        write_walk(path, walk)
        self.planted.append(Planted(seconds, [path]))
        return self.planted[-1]

    def replaced(self, planted, old, new):
        planted.files[planted.files.index(old)] = new
        self.damaged = {new if file == old else file for file in self.damaged}

    def move(self, planted, file):
        """In a file manager, which knows nothing of the campaign."""
        new = self.new_path(file.suffix)
        for each in related_files(file):
            each.rename(new.with_name(each.name.replace(file.stem, new.stem)))
        self.replaced(planted, file, new)

    def rename(self, planted, file):
        name = f"renamed {next(self.numbers)}"
        self.replaced(planted, file, Campaign(self.folder).rename(file, name))

    def copy(self, planted, file):
        if file.suffix in {".h5", ".npz"}:
            planted.files.append(shutil.copy(file, self.new_path(file.suffix)))
            self.damaged |= {planted.files[-1]} if file in self.damaged else set()

    def export(self, planted, file):
        if file not in self.damaged:
            path = self.new_path(self.random.choice([".npz", ".dat"]))
            planted.files.append(export_walk(open_walk(file), path)[0])

    def import_(self, planted, file):
        if file.suffix != ".h5":
            write_walk(path := self.new_path(".h5"), open_walk(file))
            for each in related_files(file):
                each.unlink()
            self.replaced(planted, file, path)

    def exclude(self, planted, file):
        planted.excluded = not planted.excluded
        Campaign(self.folder).exclude(file, planted.excluded)

    def annotate(self, planted, file):
        planted.note = f"note {next(self.numbers)}"
        Campaign(self.folder).annotate(file, planted.note)

    def cut_short(self, planted, file):
        if file.suffix == ".h5":
            os.truncate(file, 2000)
            planted.files.remove(file)
            self.cut.append(file)

    def zero_a_block(self, planted, file):
        if file.suffix == ".h5" and file not in self.damaged:
            with h5py.File(file) as walk:
                offset = walk["csi/iq"].id.get_chunk_info(0).byte_offset
            with file.open("r+b") as raw:
                raw.seek(offset + 100)
                raw.write(bytes(200))
            self.damaged.add(file)

    def hand_over(self, *_):
        """Go on in the colleague's copy."""
        new = self.top / f"hand-over {next(self.numbers)}"
        done = hand_over(self.folder, new, suffix=".npz", mask_addresses=self.random.random() < 0.5)
        assert set(self.cut) <= {file for file, _ in done.inputs.skipped}
        sources = dict(zip(done.inputs.used, done.walks, strict=True))
        self.damaged = {sources[file] for file in self.damaged if file in sources}
        for planted in (self.safe, *self.planted):
            walks = [sources[file] for file in planted.files if file in sources]
            assert len(walks) == bool(planted.files)
            planted.files = walks
            for walk in walks:
                walk.with_suffix(".npz").unlink()
        self.folder, self.cut = new, []


def check_account(campaign, used, skipped):
    """What is in is what was planted, and every other recording's file is named."""
    assert campaign.seconds_of(used) == campaign.included
    files = {file for each in (campaign.safe, *campaign.planted) for file in each.files}
    named = {campaign.folder / file for file in (*used, *skipped)}
    assert named == files | set(campaign.cut)


@pytest.mark.parametrize("seed", range(int(LONG or 25)))
def test_python_and_the_commands_take_what_was_planted(sightwalk, tmp_path, seed):
    campaign = Mishaps(tmp_path, seed).happen(20)
    inputs = open_walks(campaign.folder).inputs
    check_account(campaign, inputs.used, [file for file, _ in inputs.skipped])
    warned = {file for file, warning in inputs.warnings if "damaged" in warning}
    assert warned == campaign.damaged.intersection(inputs.used)

    fit = sightwalk("pathloss", campaign.folder, "--json").json
    check_account(campaign, fit["used"], [each["file"] for each in fit["skipped"]])
    listed = sightwalk("info", campaign.folder, "--json").json["files"]
    told = {campaign.seconds_of([f["file"]])[0]: (f["excluded"], f["note"]) for f in listed}
    readable = (each for each in (campaign.safe, *campaign.planted) if each.files)
    assert len(told) == len(listed)
    assert told == {each.seconds: (each.excluded, each.note) for each in readable}


@pytest.mark.parametrize("seed", range(1000, 1000 + int(LONG or 20) // 10))
def test_the_window_the_report_and_every_analysis_agree(sightwalk, technician, tmp_path, seed):
    campaign = Mishaps(tmp_path / "planted", seed).happen(25)
    folder, library = campaign.folder, tmp_path / "camera.library"
    for command in (["evaluate"], ["predict", "-o", tmp_path / "p.csv"]):
        result = sightwalk(*command, folder, "--json").json
        check_account(campaign, result["used"], [each["file"] for each in result["skipped"]])

    lesson = simulate_sweeps([Placed(CAMERA, -45)], 10, seed=0)
    save_library(library, Library().with_device("camera", lesson))
    found = sightwalk("detect", folder, "--library", library, "--json").json["files"]
    with_sweeps = [walk.path for walk in open_walks(folder) if len(walk.sweeps)]
    assert [Path(each["file"]) for each in found] == with_sweeps

    report = sightwalk("report", folder, "-o", tmp_path / "report.html", "--json").json
    check_account(campaign, report["used"], [each["file"] for each in report["skipped"]])
    page = (tmp_path / "report.html").read_text("utf-8")
    balance = page.rpartition("Class balance")[2].partition("</table>")[0]
    assert re.findall("<tr><td>(.*?)<", balance)[:-1] == [Path(f).stem for f in report["used"]]

    window = technician.start(folder)
    taken = [entry.path for entry in window.workspace.entries if not entry.left_out]
    assert campaign.seconds_of(taken) == campaign.included
    assert technician.go_to("Train").form.ticked() == taken
    screen = technician.go_to("Path loss")
    technician.until(lambda: screen.result)
    assert list(screen.result.inputs.used) == taken
