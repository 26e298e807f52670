from sightwalk.core.live.analyses.interferers import Interferers
from sightwalk.core.live.analyses.path_loss import LiveFit, WalkSoFar
from sightwalk.core.measurements import Gap, Labels, Marks, Stream, blocks
from sightwalk.core.pathloss.fitting import fit_path_loss
from tests.core.measurements.layouts import rooms_walk
from tests.core.pathloss.planted import THERE_AND_BACK, Law, followed_by, link_walk, without


def test_after_a_late_start_and_a_band_change_it_gives_the_offline_fit_of_the_present_band():
    out = link_walk(Law(2.2), marks=THERE_AND_BACK, mhz=2437)
    back = link_walk(Law(3.3), marks=THERE_AND_BACK, mhz=5180, floor_dbm=-84)
    walk, fit = without(followed_by(out, back, at_s=60), 0, 3), LiveFit(Interferers())
    fit.walk = WalkSoFar(walk.marks, Labels(), (Gap(0, 3, Stream.CSI, Gap.NOT_HEARD),))
    for block in blocks(walk.packets, 9):
        fit.add(block)
    fit.update(100)
    first, present = fit_path_loss(walk).groups
    assert (first.name, first.together.censored) == ("2.4 GHz", 0)
    assert fit.so_far.words.startswith(f"n = {present.together.exponent:.2f}")
    assert fit.so_far.words.endswith("5 GHz")


def test_it_fits_only_while_shown_and_changed_even_if_the_walk_ends_unseen():
    walk, fit = link_walk(Law(2.2)), LiveFit(Interferers())
    fit.walk, fit.hidden = WalkSoFar(walk.marks, Labels(), ()), True
    fit.add(walk.packets[:])
    fit.update(100)
    assert not fit.so_far.chart

    so_far, fit.walk, fit.hidden = fit.walk, None, False
    fit.update(101)
    assert (shown := fit.so_far).words.startswith(f"n = {fit_path_loss(walk).exponent:.2f}")
    fit.walk = so_far
    fit.update(102)
    assert fit.so_far is shown


def test_the_chart_goes_when_its_last_mark_is_undone():
    walk, fit = link_walk(Law(2.2)), LiveFit(Interferers())
    fit.walk = WalkSoFar(walk.marks, Labels(), ())
    fit.add(walk.packets[:])
    for marks, is_drawn in [(walk.marks, True), (Marks(), False), (walk.marks, True)]:
        fit.walk = WalkSoFar(marks, Labels(), ())
        fit.update(100)
        assert bool(fit.so_far.chart) == is_drawn


def test_a_radio_with_no_rssi_is_said_to_give_no_fit_before_the_first_mark():
    fit = LiveFit(Interferers())
    fit.walk = WalkSoFar(Marks(), Labels(), ())
    fit.add(rooms_walk("HT20", rooms=1, rssi=False).packets)
    fit.update(1)
    assert fit.so_far.words.startswith("The radio reports no RSSI")
