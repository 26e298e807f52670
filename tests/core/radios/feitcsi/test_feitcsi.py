"""Handmade records of every format and width."""

import random
import struct

import numpy as np
import pytest
from hypothesis import given

from sightwalk.core.radios.feitcsi.radio import FeitCsi
from sightwalk.core.walks.opening import open_walk
from tests.core.formats.helpers import refusal
from tests.core.radios import helpers
from tests.core.radios.helpers import SEEDS, read, values

LEGACY, HT, VHT, HE = 1, 2, 3, 4
# By format and tones: the spacing in kHz, and the runs of tones above the centre.
WIDTHS = {
    (LEGACY, 52): (312.5, [(1, 26)]),
    (HT, 56): (312.5, [(1, 28)]),
    (HT, 114): (312.5, [(2, 58)]),
    (VHT, 242): (312.5, [(2, 122)]),
    (VHT, 484): (312.5, [(6, 126), (130, 250)]),
    (HE, 242): (78.125, [(2, 122)]),
    (HE, 484): (78.125, [(3, 244)]),
    (HE, 996): (78.125, [(3, 500)]),
    (HE, 1992): (78.125, [(12, 509), (515, 1012)]),
}


def some_iq(seed, tones=56, rx=2, streams=1):
    return np.random.default_rng(seed).integers(-500, 500, (tones, rx, streams, 2))


def record(iq, kind=HT, clock_us=0, rssi=(45, 47), sender=1):
    head, csi = bytearray(272), iq.transpose(1, 2, 0, 3)[..., ::-1].astype("<i2").tobytes()
    struct.pack_into("<I42xBB4xI4xII", head, 0, len(csi), *iq.shape[1:3], len(iq), *rssi)
    struct.pack_into("<6s14xII", head, 68, sender.to_bytes(6), clock_us, kind << 8)
    return bytes(head) + csi


def planted(seed, count=6):
    chance, records, truth = random.Random(seed), [], []
    for row in range(count):
        kind, tones = chance.choice(list(WIDTHS)[:7])
        iq = some_iq(seed + row, tones, chance.randint(1, 2), chance.randint(1, 2))
        records.append(record(iq, kind, 10_000 * row))
        truth.append(iq.tolist())
    return records, truth


@given(SEEDS)
def test_a_file_may_mix_every_shape(seed):
    records, truth = planted(seed)
    walk, packets = read(b"".join(records))
    assert values(packets) == truth
    assert packets.time_s.tolist() == [row / 100 for row in range(6)]
    assert (walk.info.radio, walk.info.warnings) == ("feitcsi", ())


@given(SEEDS)
def test_damage_costs_only_its_record(seed):
    helpers.assert_damage_costs_only_its_record(b"", *planted(seed), seed)


@given(SEEDS)
def test_any_mutation_is_survived(seed):
    helpers.assert_mutation_is_survived(FeitCsi(), b"".join(planted(seed, 4)[0]), seed)


def test_every_width_has_its_own_tones(sightwalk, tmp_path):
    made = [some_iq(tones, tones, 2, 2) for _, tones in WIDTHS]
    records = (record(iq, kind, 1000 * len(iq)) for iq, (kind, _) in zip(made, WIDTHS, strict=True))
    (log := tmp_path / "all.dat").write_bytes(b"".join(records))
    assert sightwalk("import", log, "-o", tmp_path / "all.h5").status == 0
    packets = open_walk(tmp_path / "all.h5").packets[:]
    assert values(packets) == [iq.tolist() for iq in made]
    for row, (spacing_khz, runs) in zip(packets.layouts.index, WIDTHS.values(), strict=True):
        upper = [tone for first, last in runs for tone in range(first, last + 1)]
        tones = (*(-tone for tone in reversed(upper)), *upper)
        assert packets.layouts.table[row] == (tones, spacing_khz * 1000, 0, ())


def test_pilots_are_no_measurements_where_they_are_zero():
    iq, is_pilot = some_iq(1), np.isin(np.r_[-28:0, 1:29], [-21, -7, 7, 21])
    _, packets = read(record(iq) + record(iq * ~is_pilot[:, None, None, None], clock_us=1))
    assert packets.measured.tolist() == [[True] * 56, (~is_pilot).tolist()]


def test_in_real_files_the_zeros_are_just_the_tones_left_out(data):
    for path in (data / "radios/feitcsi").iterdir():
        _, packets = read(path.read_bytes())
        assert np.array_equal(packets.measured, packets.iq.any(axis=(2, 3, 4)))


def test_the_clock_wraps_and_the_busiest_transmitter_is_analysed():
    made = [(2**32 - 500, 1, (45, 0)), (500, 2, (50, 51)), (1500, 1, (46, 2**31))]
    _, packets = read(b"".join(record(some_iq(1), HT, at, rssi, who) for at, who, rssi in made))
    assert packets.time_s.tolist() == [0, 0.001, 0.002]
    assert packets.usable.tolist() == [True, False, True]
    np.testing.assert_array_equal(packets.rssi_dbm, [[-45, np.nan], [-50, -51], [-46, np.nan]])


def test_tones_of_no_format_are_never_guessed():
    odd = record(some_iq(1, 498), VHT)
    assert "no Wi-Fi format has 498 tones" in refusal(read, odd)
    walk, packets = read(odd + record(some_iq(2)))
    assert values(packets) == [some_iq(2).tolist()]
    assert walk.info.warnings == ("Left out 1 record, since no Wi-Fi format has 498 tones.",)


@pytest.mark.parametrize("extra", [-8, 4, 16])
def test_a_header_of_another_size_is_declined(extra):
    whole = [record(some_iq(n), clock_us=n) for n in range(20)]
    content = b"".join(each[:200] + bytes(72 + extra) + each[272:] for each in whole)
    assert "a fork's" in refusal(read, content)
