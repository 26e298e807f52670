"""The entry point: what it loads, and where Qt will not load, as on the CSI Tool's own kernel."""

import os
import subprocess
import sys

import pytest

from sightwalk.core.simulate.standins.cards import DeviceCard
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.capture.helpers import played_walk

LOADER_SAYS = "libQt6Core.so.6: cannot open shared object file: No such file or directory"
ON_KERNEL = """
import platform, sys
platform.release = lambda: sys.argv[1]
from sightwalk.gui.main import main
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture
def without_qt(tmp_path):
    """A test cannot choose its kernel, so its release and the loader's refusal are stood in for."""
    (tmp_path / "PySide6").mkdir()
    (tmp_path / "PySide6/__init__.py").touch()
    for module in ("QtCore", "QtGui", "QtWidgets"):
        (tmp_path / f"PySide6/{module}.py").write_text(f"raise ImportError({LOADER_SAYS!r})")
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))

    def run(kernel, *words):
        command = [sys.executable, "-c", ON_KERNEL, kernel, *map(str, words)]
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": paths}, "timeout": 120}
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run


@pytest.mark.parametrize("words", [[], ["demo"], ["report", ".", "-o", "report.html"]])
def test_an_old_kernel_is_named_in_one_line(without_qt, tmp_path, words):
    write_walk(tmp_path / "walk.h5", played_walk())
    result = without_qt("4.1.10+", *words)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.startswith("sightwalk: Linux 4.1.10+ is too old for Qt 6, which needs 4.11")
    assert "sightwalk record" in line
    assert "forward_csi.py" in line


def test_a_newer_kernel_is_not_blamed(without_qt):
    (line,) = without_qt("4.11.0-14-generic").stderr.splitlines()
    assert line.startswith(f"sightwalk: Qt cannot be loaded: {LOADER_SAYS}.")


def test_recording_works_there(without_qt, tmp_path):
    with DeviceCard(played_walk(), loop=True) as card:
        words = ["record", "--csi", card.source, "--seconds", 1, "-o", "walk.h5"]
        assert without_qt("4.1.10+", *words).returncode == 0
    assert len(open_walk(tmp_path / "walk.h5").packets) > 10


def test_the_first_frame_waits_for_no_radio_model_or_walk_reader():
    script = "import sys, sightwalk.gui.application; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    modules = set(done.stdout.split())
    assert "pyqtgraph" in modules
    assert not modules & {"h5py", "psutil", "scipy", "torch"}
    assert not modules & {"sightwalk.core.radios.registry", "sightwalk.core.los.model"}
