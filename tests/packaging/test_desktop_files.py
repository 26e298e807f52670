import os
import shutil
import subprocess
import tarfile
from importlib import import_module
from pathlib import Path

import h5py
import pytest

from sightwalk.core.walks.walk_file import write_walk
from tests.core.walks.helpers import some_walk

LINUX = Path(__file__).parents[2] / "packaging" / "linux"


@pytest.mark.skipif(
    not (shutil.which("gio") and shutil.which("update-mime-database")), reason="needs a desktop"
)
def test_the_desktop_gives_walks_to_sightwalk_and_no_other_hdf5(tmp_path):
    mime = Path(os.environ["XDG_DATA_HOME"], "mime")
    (mime / "packages").mkdir(parents=True)
    shutil.copy(LINUX / "sightwalk.xml", mime / "packages")
    subprocess.run(["update-mime-database", mime], check=True, capture_output=True)
    write_walk(tmp_path / "walk.h5", some_walk())
    with h5py.File(tmp_path / "weights.h5", "w") as file:
        file["weights"] = range(9)

    def type_of(name):
        command = ["gio", "info", "--attributes=standard::content-type", tmp_path / name]
        return subprocess.check_output(command, text=True).split()[-1]

    assert f"MimeType={type_of('walk.h5')};" in (LINUX / "sightwalk.desktop").read_text()
    assert "sightwalk" not in type_of("weights.h5")


def test_the_archive_is_readable_by_all_and_names_no_owner(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(LINUX.parent)
    monkeypatch.delattr(tarfile.TarInfo, "replace", raising=False)  # as in Debian 12's Python
    (folder := tmp_path / "sightwalk").mkdir(0o700)
    (folder / "sightwalk").touch(0o700)
    (folder / "NOTICE.txt").touch(0o600)
    with tarfile.open(import_module("linux_installers")._archive(folder, LINUX, "1")) as archive:
        modes = {member.name: member.mode for member in archive}
        assert {(m.uid, m.gid, m.uname, m.gname) for m in archive} == {(0, 0, "", "")}
    assert (modes["sightwalk/sightwalk"], modes["sightwalk/NOTICE.txt"]) == (0o755, 0o644)
