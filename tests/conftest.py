import json
import os
from dataclasses import dataclass
from fnmatch import fnmatch

import pytest
from hypothesis import settings

from sightwalk.gui.main import limit_blas_threads, main
from tests.shared_data import DATA

limit_blas_threads()
os.environ["QT_QPA_PLATFORM"] = os.environ.get("SIGHTWALK_TEST_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("long", deadline=None, max_examples=20_000, database=None)
settings.load_profile("quick")

# Whole files and folders that the quick tier leaves out. Elsewhere a test is marked by itself.
SLOW = (
    "gui/*",
    "test_manual.py",
    "core/capture/test_client.py",
    "core/capture/test_forwarder.py",
    "core/capture/test_process_faults.py",
    "core/capture/recorder/test_*_faults.py",
    "core/capture/sources/*",
    "core/cli/test_doctor.py",
    "core/cli/test_emulate.py",
    "core/cli/test_record.py",
    "core/cli/test_study.py",
    "core/formats/test_damage.py",
    "core/interference/test_detector.py",
    "core/interference/test_published.py",
    "core/live/analyses/test_los_detector.py",
    "core/los/evaluation/test_baseline.py",
    "core/los/evaluation/test_leakage.py",
    "core/los/test_commands.py",
    "core/los/test_default.py",
    "core/los/test_job.py",
    "core/los/test_published.py",
    "core/los/test_training.py",
    "core/walks/journal/test_kills.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(fnmatch(item.nodeid, f"tests/{files}::*") for files in SLOW):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def data():
    """The folder of real and shared recordings, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"the recordings are not at {DATA}; set SIGHTWALK_DATA")
    return DATA


@pytest.fixture(autouse=True)
def _own_home(tmp_path_factory, monkeypatch):
    """Keep settings, logs and the trash out of the real home folder."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a command that failed."""
        assert self.status != 0
        assert not self.out
        return self.err.splitlines()[-1]


@pytest.fixture
def sightwalk(capsys):
    """Run a command as a user would, but in this process."""

    def run(*words):
        capsys.readouterr()
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
