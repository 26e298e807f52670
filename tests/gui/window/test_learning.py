import multiprocessing
from dataclasses import replace

import psutil
import pytest
from PySide6.QtWidgets import QApplication

from sightwalk.core.los.background import LEARNED_NAME, learned_path
from sightwalk.core.los.card import read_card
from sightwalk.core.los.model import load_model
from sightwalk.core.los.stored_figures import read_figures
from sightwalk.core.measurements import Label, Labels, Unit
from sightwalk.core.simulate.scene import Placed
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.editor import Editor
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import all_of, small_walk, without_csi
from tests.gui.screens.interference.scenes import CAMERA, scene


def jobs():
    return [p.pid for p in multiprocessing.active_children() if p.name == "learning"]


def another_job(technician, earlier=None):
    (pid,) = technician.until(lambda: [pid for pid in jobs() if pid != earlier])
    technician.until(lambda: not (earlier and psutil.pid_exists(earlier)))
    return pid


def with_walks(technician, walks):
    technician.learns = True
    technician.folder.mkdir()
    for walk in walks:
        write_walk(technician.folder / walk.path.name, walk)
    return technician.folder


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_better_model_is_offered_between_walks_and_adopted_only_when_asked(technician):
    folder = with_walks(technician, [small_walk(seed) for seed in range(5)])
    poor = replace(load_model(), card=replace(load_model().card, threshold=99.0))
    poor.save(folder / "never LOS.model")
    Campaign(folder).update(model="never LOS.model")
    technician.start_with_card()
    workspace = technician.window.workspace
    technician.record()
    focus = QApplication.focusWidget()
    technician.until(lambda: workspace.learning.offered, timeout_s=300)
    assert not technician.banner("model")
    assert QApplication.focusWidget() is focus
    assert workspace.record.of_model(poor.card)[0].scores.balanced_accuracy == 0.5
    technician.stop()
    assert "on 5 walks that neither has seen" in technician.until(
        lambda: technician.banner("model")
    )
    assert workspace.card == poor.card
    assert names_in(folder / "models") == [LEARNED_NAME]

    technician.close()
    workspace = technician.start_campaign().workspace
    assert technician.banner("model").startswith("A better model is ready.")
    assert workspace.learning.progress is None
    assert not workspace.record.unscored(workspace.card)

    walk = folder / "walk 0.h5"
    for excluded in (True, False):
        Campaign(folder).exclude(walk, excluded)
        technician.finish(workspace.refresh())
        assert bool(technician.banner("model")) != excluded

    technician.click_button("Use it")
    technician.until(lambda: workspace.card != poor.card)
    assert not technician.banner("model")
    assert names_in(folder / "models") == [workspace.model_path.name] != [LEARNED_NAME]
    assert len(read_card(workspace.model_path).walks) == 5
    assert "ROC" in [figure.title for figure in read_figures(workspace.model_path)]


def test_one_job_follows_each_change_to_the_labelled_walks_and_ends_with_the_window(technician):
    folder = with_walks(technician, [small_walk(0), small_walk(1)])
    technician.start_with_card()
    workspace = technician.window.workspace
    job = another_job(technician)
    assert psutil.Process(job).nice() >= 10
    assert workspace.learning.status == "Learning from 2 walks…"

    Campaign(folder).annotate(folder / "walk 0.h5", "by the lifts")
    technician.finish(workspace.refresh())
    technician.wait(0.1)
    assert jobs() in ([job], [])

    technician.record()
    technician.press("Space")
    technician.wait(0.3)
    technician.stop()
    job = another_job(technician, job)
    assert workspace.learning.status == "Learning from 3 walks…"

    with Editor(folder / "walk 1.h5") as editor:
        editor.relabel(0, 3, Label.NLOS)
    technician.finish(workspace.refresh())
    job = another_job(technician, job)
    technician.close()
    assert not psutil.pid_exists(job)


def test_learning_a_device_leaves_the_job_running(technician):
    with_walks(technician, [small_walk(0), small_walk(1)])
    window = technician.start_campaign()
    job, wizard = another_job(technician), window.screens.interference.wizard
    sweeps = scene([Placed(CAMERA, -45)], seconds=5).sweeps
    technician.finish(wizard.learn_from(sweeps, None, True, Unit.DBM))
    wizard.name.setText("Door camera")
    wizard.go_on.click()
    technician.until(lambda: "Door camera" in window.workspace.library)
    assert jobs() == [job] or window.workspace.learning.learned


def test_switched_off_it_still_keeps_the_track_record_and_cut_short_it_starts_again(technician):
    folder = with_walks(technician, [])
    technician.start_campaign().workspace.learning.set_enabled(False)
    technician.close()
    write_walk(folder / "walk.h5", small_walk(0))
    workspace = technician.start_campaign().workspace
    technician.until(lambda: technician.window.tasks.idle, timeout_s=300)
    assert workspace.learning.status == "Learning in the background is off."
    assert workspace.record.of_model(workspace.card)[0].walks == 1
    assert not learned_path(folder).parent.exists()

    workspace.learning.set_enabled(True)
    technician.close()
    assert technician.start_campaign().workspace.learning.status == "Learning from 1 walk…"


@pytest.mark.parametrize(
    ("walk", "lacking"),
    [
        (lambda: replace(small_walk(0), labels=Labels()), "LOS and NLOS"),
        (lambda: without_csi(small_walk(0), slice(None)), "LOS and NLOS"),
        (lambda: all_of(small_walk(0), Label.LOS), "NLOS"),
    ],
)
def test_nothing_is_trained_where_there_is_nothing_to_learn(technician, walk, lacking):
    with_walks(technician, [walk()])
    learning = technician.start_campaign().workspace.learning
    assert learning.progress is None
    assert f"Nothing to learn from yet. Label some {lacking} in" in learning.status
