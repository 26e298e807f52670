import pickle
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.utils.data import DataLoader

from sightwalk.core.errors import MismatchError, NotEnoughDataError, SightwalkError
from sightwalk.core.los.data.dataset import WindowDataset
from sightwalk.core.los.evaluation.evaluate import evaluate
from sightwalk.core.measurements import Label, Labels, Packets
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from tests.core.los.helpers import all_of, as_complex, small_walk, small_walks, with_packets


def written(folder, walks):
    for walk in walks:
        write_walk(folder / walk.path.name, walk)
    return str(folder)


@pytest.mark.slow
def test_it_has_the_windows_that_are_scored_and_no_others():
    for guard_s in (0, 2):
        scored = evaluate("starter", small_walks(), guard_s=guard_s).scores.windows
        assert len(WindowDataset(small_walks(), guard_s=guard_s)) == scored


@pytest.mark.parametrize("hop", [1, 7, 1500, 3000])
def test_each_item_is_one_links_window_with_its_label(hop):
    walk = all_of(small_walk(0, seconds=45, rx=2, streams=2), Label.NLOS)
    data = WindowDataset(walk, window=20, hop=hop)
    starts = range(0, len(walk.packets) - 19, hop)
    assert len(data) == 4 * len(starts)
    csi = as_complex(walk.packets.iq)
    place_of = {csi[s, :, r, t].tobytes(): (s, r, t) for s in starts for r, t in np.ndindex(2, 2)}
    for index in [*range(0, len(data) - 1, 1 + len(data) // 100), -1]:
        window, rssi_dbm, los = (values.numpy() for values in data[index])
        start, rx, stream = place_of.pop(window[0].astype(complex).tobytes())
        assert np.array_equal(window, csi[start : start + 20, :, rx, stream])
        assert np.array_equal(rssi_dbm, walk.packets.rssi_dbm[start : start + 20, rx])
        assert los == 0


def test_no_window_is_near_a_change_of_label():
    labels = Labels.from_spans([(0, 10, Label.LOS), (10, 20, Label.NLOS)])
    walk = replace(small_walk(0), labels=labels)
    clocked = with_packets(walk, rssi_dbm=walk.packets.time_s[:, None].astype(np.float32))
    _, time_s, los = next(iter(DataLoader(WindowDataset(clocked, hop=3), 10_000)))
    assert 8.9 < time_s[los == 1].max() < 9
    assert 11 <= time_s[los == 0].min() < 11.1


def test_antennas_may_differ_between_walks_and_packets_and_padding_is_never_given():
    two, one = small_walk(0, rx=2, streams=2), small_walk(1)
    changing = with_packets(two, Packets.join([two.packets[:700], one.packets[700:]]))
    three = small_walk(2, rx=3)
    dead_chain = with_packets(three, rssi_dbm=three.packets.rssi_dbm - np.float32([0, 0, 50]))
    data = WindowDataset([all_of(w, Label.LOS) for w in (changing, dead_chain)], hop=10)
    assert len(data) == 196 + 3 * 66 + 2 * 196
    for csi, rssi_dbm, _ in DataLoader(data, 64, shuffle=True):
        assert (csi.shape[1:], csi.dtype) == ((50, 56), torch.complex64)
        assert (csi.abs().sum(dim=2) > 0).all()
        assert rssi_dbm.isfinite().all()


def test_a_walk_with_other_tones_is_named_and_can_be_asked_for():
    walks = [*small_walks(2), small_walk(5, tones=114)]
    ((file, reason),) = WindowDataset(walks).inputs.skipped
    assert (file.stem, "114 tones" in reason) == ("walk 5", True)
    assert WindowDataset(walks, tones=114)[0][0].shape == (50, 114)
    with pytest.raises(MismatchError, match="tones=56 or 114"):
        WindowDataset(walks, tones=30)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(list(Label)), max_size=6), st.floats(0.05, 0.5), st.integers(0, 9))
@pytest.mark.slow
def test_no_walk_is_on_both_sides_and_each_side_has_both_labels(kinds, share, seed):
    kinds = enumerate([Label.LOS, Label.NLOS] * 2 + kinds)
    walks = [small_walk(n) if k == Label.UNLABELLED else all_of(small_walk(n), k) for n, k in kinds]
    data = WindowDataset([*walks, replace(walks[0], path=None)], hop=500)
    train, test = data.split(share, seed)
    assert len(train) + len(test) == len(data)
    assert sorted(w.name for w in train.walks + test.walks) == sorted(w.name for w in walks)
    for part in (train, test):
        assert {los.item() for _, _, los in part} == {0, 1}


def test_too_few_walks_are_never_split_by_time():
    with pytest.raises(NotEnoughDataError, match="two walks or more"):
        WindowDataset(small_walk(0, seconds=60)).split()


@pytest.mark.parametrize("arguments", [{"hop": 0}, {"window": 0}, {"guard_s": -1}])
def test_absurd_arguments_are_refused(arguments):
    with pytest.raises(SightwalkError, match="cannot be"):
        WindowDataset(small_walks(), **arguments)


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*multi-threaded")
@pytest.mark.parametrize("start_method", torch.multiprocessing.get_all_start_methods()[:2])
@pytest.mark.slow
def test_workers_read_the_same_from_files(tmp_path, start_method):
    data, _ = WindowDataset(written(tmp_path, small_walks()), hop=40).split()
    alone = list(DataLoader(data, 16))
    shared = DataLoader(data, 16, num_workers=2, multiprocessing_context=start_method)
    torch.testing.assert_close(list(shared), alone, rtol=0, atol=0)


def test_a_walk_that_holds_its_file_open_is_opened_again_for_a_worker(data, tmp_path):
    journal = shutil.copy(data / "released/version-1/walk 003.h5.journal", tmp_path)
    windows = WindowDataset(all_of(open_walk(journal, recover=False), Label.LOS), window=10, hop=50)
    torch.testing.assert_close(list(pickle.loads(pickle.dumps(windows))), list(windows))


@pytest.mark.slow
def test_the_csi_stays_in_the_file(tmp_path):
    walk = small_walk(0, seconds=120, rx=3, streams=2)
    folder = written(tmp_path, [walk])
    tracemalloc.start()
    data = WindowDataset(folder)
    data[len(data) // 2]
    held_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held_bytes < walk.packets.iq.nbytes / 4
