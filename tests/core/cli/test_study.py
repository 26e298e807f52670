import pytest

from sightwalk.core.interference.studies import training
from sightwalk.core.measurements import Marks
from sightwalk.core.simulate.scene import Placed
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import DEVICES, clip, reference, saved, walk_past
from tests.core.los.helpers import small_walk

THREE = {"camera": "analog camera", "sender": "video sender", "phone": "cordless phone"}
CLIPS = ["", "camera", "sender", "phone", "camera phone"]


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("set")
    emitters = {name: DEVICES[kind] for name, kind in THREE.items()}
    for name, emitter in emitters.items():
        saved(folder / "learn" / f"{name}.h5", reference(emitter)[:50])
    saved(folder / "background" / "hall.h5", clip(seconds=30, seed=9))
    for seed, on in enumerate(CLIPS):
        scene = [Placed(emitters[name], -52) for name in on.split()]
        saved(folder / "clips" / f"{seed}.h5", clip(*scene, seed=seed))
    rows = [f"{seed}.h5,{on}" for seed, on in enumerate(CLIPS)]
    (folder / "clips.csv").write_text("\n".join(["file,devices", *rows]))
    route = Marks.from_rows([(0, 1), (30, 15)])
    walk = walk_past(emitters["sender"], 2.4, shadowing_db=0, route=route)
    saved(folder / "walks" / "0.h5", walk.sweeps, marks=route)
    (folder / "walks.csv").write_text("file,device,exponent\n0.h5,sender,2.4\n")
    return folder


@pytest.fixture
def study(sightwalk, labelled, tmp_path):
    def run(name, *methods):
        chosen = [word for method in methods for word in ("--method", method)]
        result = sightwalk("study", name, labelled, *chosen, "--plot", tmp_path / "a.png", "--json")
        rows = result.json["rows"]
        assert (tmp_path / "a.png").stat().st_size > 5000
        return rows

    return run


def test_accuracy(study):
    default, cosine = study("accuracy", "sightwalk", "cosine")
    assert (default["Exact (%)"], default["F1"], default["False alarms (%)"]) == (100, 1, 0)
    assert cosine["F1"] == pytest.approx(2 / 3, abs=0.001)


def test_overfitting(study):
    (row,) = study("overfitting", "nnls")
    assert row["0 wrong (%)"] > 90
    assert row["Slope"] > 0.5


def test_noise(study):
    rows = study("noise", "nnls")
    assert (rows[0]["nnls"], rows[-1]["Noise (dB)"]) == (100, 20)
    assert rows[-1]["nnls"] < 100


def test_samples(study):
    rows = study("samples", "sightwalk")
    assert [row["Samples"] for row in rows] == [1, 2, 4, 8, 10]
    assert rows[-1]["sightwalk"] == 100


def test_scaling(study):
    rows = study("scaling", "nnls")
    assert [row["Devices"] for row in rows] == list(training.CLASSES)
    assert all(row["One clip (ms)"] > 0 for row in rows)


def test_concurrent(study):
    assert [row["Both named (%)"] for row in study("concurrent", "nnls", "cosine")] == [100, 0]


def test_distance(study):
    default, cosine = study("distance", "sightwalk", "cosine")
    assert default["Mean error of the exponent"] < 0.25 < 1 < cosine["Mean error of the exponent"]


def test_window_lengths_are_compared_on_labelled_walks(sightwalk, tmp_path):
    for seed in range(3):
        write_walk(tmp_path / f"{seed}.h5", small_walk(seed))
    result = sightwalk("study", "window", tmp_path, "--arch", "lstm", "--effort", "0.01", "--json")
    assert [row["Packets"] for row in result.json["rows"]] == [10, 20, 50, 100]
    assert result.json["notes"][0] == "Held out: 3 folds of 3 walks."


def test_a_mistake_gets_one_line(sightwalk, labelled):
    assert "not a labelled set" in sightwalk("study", "noise", labelled / "clips").refusal
    assert "only --method" in sightwalk("study", "noise", labelled, "--arch", "cnn").refusal
    assert "--arch here" in sightwalk("study", "window", labelled, "--method", "nnls").refusal
    assert "invalid choice" in sightwalk("study", "everything", labelled).refusal
