import multiprocessing
import subprocess
import sys
import time

import psutil
import pytest

from sightwalk.core.errors import SightwalkError, StorageError
from sightwalk.core.los.card import STARTER_PATH, read_card
from sightwalk.core.los.job import TrainingJob
from sightwalk.core.los.options import TrainingOptions
from sightwalk.core.los.progress import Progress
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import quick, small_walks

ENDLESS = TrainingOptions(effort=100)


@pytest.fixture
def folder(tmp_path):
    for walk in small_walks():
        write_walk(tmp_path / walk.path.name, walk)
    return tmp_path


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def trainer():
    (child,) = (p for p in multiprocessing.active_children() if p.name == "training")
    return psutil.Process(child.pid)


def test_a_job_reports_progress_and_then_its_model(folder):
    job = TrainingJob([folder], folder / "new.model", quick(), in_use=STARTER_PATH)
    progress, result = job.poll(None), job.result()
    assert all(isinstance(event, Progress) for event in progress)
    assert any(event.curves and event.seconds_left for event in progress)
    assert read_card(result.path) == result.card
    assert result.evaluation.in_use.windows == result.card.scores.windows
    assert {"Loss", "ROC", "Confusion"} <= {figure.title for figure in result.figures}


def test_a_job_runs_at_low_priority_and_leaves_nothing_when_cancelled(folder):
    before = set(folder.iterdir())
    job = TrainingJob([folder], folder / "new.model", ENDLESS)
    wait_until(job.poll)
    child = trainer()
    assert child.nice() >= 10
    job.cancel()
    assert not job.running
    assert not child.is_running()
    assert job.poll() == []
    with pytest.raises(SightwalkError, match="cancelled"):
        job.result()
    assert set(folder.iterdir()) == before


def test_a_failure_is_one_line(tmp_path):
    with pytest.raises(SightwalkError) as failure:
        TrainingJob([tmp_path], tmp_path / "new.model").result()
    assert str(failure.value) == f"There are no walks or logs in {tmp_path}. Choose another folder."


def test_a_killed_job_is_a_failure(folder):
    job = TrainingJob([folder], folder / "new.model", ENDLESS)
    trainer().kill()
    with pytest.raises(SightwalkError, match="stopped from outside"):
        job.result()


def test_an_existing_model_is_refused_before_any_work(folder):
    with pytest.raises(StorageError, match="already exists"):
        TrainingJob([folder], folder / "walk 0.h5")


def test_a_job_dies_with_its_parent(folder):
    script = """
import multiprocessing, pathlib, sys, time
from sightwalk.core.los.job import TrainingJob
from sightwalk.core.los.options import TrainingOptions
folder = pathlib.Path(sys.argv[1])
job = TrainingJob([folder], folder / "new.model", TrainingOptions(effort=100))
while not job.poll():
    time.sleep(0.02)
print(multiprocessing.active_children()[0].pid, flush=True)
time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script, folder], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(ended)
