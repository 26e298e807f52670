"""The opening page, against what was planted."""

import re
from dataclasses import replace
from math import dist

import numpy as np
import pytest

from sightwalk.core.interference.library import Library
from sightwalk.core.los.record.keeping import track_record
from sightwalk.core.measurements import Label, Labels, Marks, Note, Sweeps, Unit, Walk, WalkInfo
from sightwalk.core.report.content import report_of
from sightwalk.core.report.evidence import gather
from sightwalk.core.report.findings.places import blocked_areas
from sightwalk.core.report.materials import read_materials
from sightwalk.core.report.parts import Anchor, Answer, Heading
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.simulate.emitters import MHZ, Emitter, wifi
from sightwalk.core.simulate.floors import Floor, Planted, simulate_floor_walk, stop_and_go
from sightwalk.core.simulate.scene import Placed, simulate_sweeps
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.walk_file import write_walk
from tests.core.interference.helpers import DEVICES, usual_library
from tests.core.maps import planted
from tests.core.pathloss.planted import Law, followed_by, link_walk

pytestmark = pytest.mark.slow
BLOCKED, SOURCES, TOUCHES, CHANNEL, REACH, TRUST, LIMITS = (
    *("blocked?", "interferes", "touch", "Which channel", "reach?", "trusted?", "not be measured"),
)


class Answers(dict):
    def __missing__(self, words):
        return next((text for question, text in self.items() if words in question), "")


@pytest.fixture
def answers(tmp_path):
    """Report on some walks, check that every link leads somewhere, and give the answers."""

    def report(*walks, library=None, only="", **plan):
        for number, walk in enumerate(walks, 1):
            write_walk(tmp_path / f"walk {number}.h5", walk)
        if plan:
            Campaign(tmp_path).update(**plan)
        content, found = (
            report_of(gather(read_materials(tmp_path / only, library=library or Library()))),
            Answers(),
        )
        keys = {part.key for part in content.sections if isinstance(part, Anchor)}
        keys |= {p.text for p in content.sections if isinstance(p, Heading) and p.level == 2}
        for part in content.findings:
            if isinstance(part, Heading):
                found[question := part.text] = ""
            elif isinstance(part, Answer):
                assert part.link.key in keys
                found[question] += f"{part.lead} {part.grounds} "
        assert not re.search(r"\b(nan|inf|None)\b", " ".join(found.values()))
        return found

    return report


def numbers(pattern, text):
    found = re.search(pattern.replace("#", r"(-?[\d.]+)"), text)
    assert found, text
    return [float(each) for each in found.groups()]


def swept(*scene, seconds=30, seed=1, **info):
    return Walk(seconds, sweeps=simulate_sweeps(scene, seconds, seed=seed), info=WalkInfo(**info))


def test_a_mapped_floor_gives_the_wall_and_the_camera_their_places(answers):
    found = answers(planted.walk(), library=usual_library())
    assert "blocked at 50% of the 18 places" in found[BLOCKED]
    assert "at the right (x 14 to 22 m, y 2 to 12 m)." in found[BLOCKED]  # the wall is at x = 12
    assert found[SOURCES].startswith("analog camera is most likely at the ")
    assert dist(numbers(r"near x # m, y # m", found[SOURCES]), planted.CAMERA) < 3
    assert "No: the link's channel 6 is clear" in found[TOUCHES]
    assert "channel 11" not in found[CHANNEL]


def test_blocked_rooms_on_two_sides_of_a_clear_corridor_are_two_areas():
    xy_m = np.array([(x, y) for x in range(10) for y in range(7)], float)
    north, south = blocked_areas(xy_m, (xy_m[:, 1] > 3) | (xy_m[:, 1] < 2))
    assert (set(north[:, 1]), set(south[:, 1])) == ({4, 5, 6}, {0, 1})


def test_distances_alone_give_the_blocked_stretch_its_cost_and_the_reach(answers):
    marks, law = Marks.from_rows([(0, 1), (156, 40)]), Law(2.5, -35)
    clear = link_walk(law, marks=marks)
    dimmed = link_walk(law._replace(at_1m_dbm=-50), marks=marks, seed=1)
    spans = [(0, 36, Label.LOS), (36, 96, Label.NLOS), (96, 156, Label.LOS)]  # 10 to 25 m
    walk = followed_by(followed_by(clear, dimmed, 36), clear, 96)
    found = answers(replace(walk, labels=Labels.from_spans(spans)))
    assert "blocked at 10 to 25 m, and clear at 1 to 10 and 25 to 40 m" in found[BLOCKED]
    low, high = numbers(r"costs about \d+ dB .*interval # to # dB", found[BLOCKED])
    assert 8 < low <= 15 <= high < 22
    low, high = numbers(r"clear path, .*?interval # to # m", found[REACH])
    assert 8 < low <= law.reach_m(-67, 0.9) <= high < 25
    assert not found[SOURCES]
    assert "Interference and the choice of channel are not known" in found[LIMITS]


def test_a_reach_far_past_the_walk_gets_no_figure(answers):
    found = answers(link_walk(Law(2.0, -20), marks=Marks.from_rows([(0, 1), (60, 8)])))
    assert "as far as the readings go, and by extrapolation to at least 24 m." in found[REACH]
    assert "out to" not in found[REACH]


def test_uncalibrated_levels_give_a_slope_and_no_reach(answers):
    found = answers(link_walk(Law(3.0), rssi_unit=Unit.DB))
    low, high = numbers(r"interval # to # dB", found[REACH])
    assert 20 < low <= 30 <= high < 40
    assert "dBm" not in found[REACH]


def test_a_table_alone_has_a_report(answers, tmp_path):
    distance_m = np.geomspace(1, 40, 60)
    power_dbm = -40 - 27 * np.log10(distance_m) + np.random.default_rng(0).normal(0, 0.5, 60)
    rows = "".join(f"{d},{p}\n" for d, p in zip(distance_m, power_dbm, strict=True))
    (tmp_path / "hall.csv").write_text(f"distance_m,power_dbm\n{rows}")
    assert numbers(r"out to # m", answers()[REACH]) == pytest.approx([9.5], abs=0.5)


@pytest.mark.parametrize(("channel", "answer"), [(11, "Yes"), (1, "No"), (36, "Not known")])
def test_an_unlearned_camera_is_held_against_the_links_channel(answers, channel, answer):
    scene = Placed(DEVICES["analog camera"], -55), Placed(wifi(1, 0.4), -65)
    found = answers(swept(*scene, seed=1), swept(*scene, seed=2), channel=channel)
    assert found[SOURCES].count("An unidentified steady signal was heard throughout") == 1
    low, high, level = numbers(r"on # to # MHz, (?:usually )?at # dBm", found[SOURCES])
    assert low < 2468 < high < low + 6
    assert level == pytest.approx(-55, abs=5)
    assert found[TOUCHES].startswith(f"{answer}: the link's channel {channel} ")
    assert found[CHANNEL].startswith("Use channel 6 ")
    assert "2 of 2 walks agree" in found[CHANNEL]
    assert not found[BLOCKED] + found[REACH] + found[TRUST]


def test_a_device_that_runs_for_a_while_has_its_share_its_moment_and_its_note(answers):
    phone = DEVICES["cordless phone"]
    walk = swept(Placed(phone, -70, end_s=20), Placed(phone, -50, start_s=20, end_s=30), seconds=60)
    found = answers(replace(walk, notes=(Note(25, "Reception"),)), library=usual_library())
    assert numbers(r"cordless phone was heard #% of the time", found[SOURCES]) == [50]
    assert re.search(r"loudest from 0:20 to 0:\d\d .* “Reception”", found[SOURCES])


def test_a_quiet_site_says_what_would_have_been_heard(answers):
    found = answers(swept(Placed(wifi(1, 0.3), -65)), library=usual_library(), channel=6)
    assert found[SOURCES].startswith("Nothing but Wi-Fi was heard in 30 s")
    assert -105 < numbers(r"Off, or under # dBm", found[SOURCES])[0] < -80
    assert found[TOUCHES].startswith("No:")
    assert "channel 1 " not in found[CHANNEL]


def test_what_is_heard_once_is_no_finding_but_is_not_hidden(answers):
    found = answers(swept(Placed(DEVICES["analog camera"], -55, start_s=22, end_s=28), seconds=60))
    assert found[SOURCES].startswith("No interferer was confirmed")
    assert "1 other signal showed too briefly" in found[LIMITS]


def test_a_line_that_never_changes_may_be_the_analyzers_own(answers):
    quiet = swept(seconds=40).sweeps
    power_dbm = quiet.power_dbm.copy()
    power_dbm[:, 70] = np.random.default_rng(0).normal(-80, 0.5, len(quiet))
    found = answers(Walk(40, sweeps=Sweeps(quiet.time_s, quiet.frequency_hz, power_dbm)))
    assert "may be the analyzer's own" in found[SOURCES]


def test_a_share_of_time_counts_only_the_sweeps_that_could_hold_the_source(answers):
    whole = swept(seed=2).sweeps
    lower = Sweeps(whole.time_s, whole.frequency_hz[:50], whole.power_dbm[:, :50])
    found = answers(swept(Placed(Emitter((2470 * MHZ,), 5 * MHZ, 10), -55)), Walk(30, sweeps=lower))
    assert "heard throughout" in found[SOURCES]


def test_a_moment_of_sweeps_chooses_no_channel(answers):
    assert "too briefly to choose" in answers(swept(seconds=2))[CHANNEL]


def test_sites_are_not_pooled(answers):
    north = swept(Placed(wifi(1, 0.5), -60), Placed(wifi(6, 0.5), -60), site="North")
    south = swept(Placed(wifi(6, 0.5), -60), Placed(wifi(11, 0.5), -60), site="South", seed=2)
    found = answers(north, south)[CHANNEL]
    assert "At North, use channel 11 " in found
    assert "At South, use channel 1 " in found


def test_with_no_labels_and_no_record_the_indicator_makes_no_finding(answers):
    found = answers(replace(simulate_walk(20, seed=1), labels=Labels()))
    assert not found[BLOCKED]
    assert "Where the link is blocked is not known" in found[LIMITS]
    assert found[TRUST].startswith("It has not been tested here")


def test_an_indicator_with_a_record_speaks_for_an_unlabelled_walk(answers):
    *labelled, last = (simulate_walk(40, seed=seed) for seed in range(1, 6))
    found = answers(*labelled, replace(last, labels=Labels()), site="Hall")
    (share,) = numbers(r"1 walk with no labels, the direct path was blocked for #%", found[BLOCKED])
    assert share == pytest.approx(100 * last.labels.seconds(Label.NLOS) / 40, abs=10)
    right, low, high = numbers(r"4 labelled walks.* right \D*#% .*interval # to #%", found[TRUST])
    assert 50 < low < right <= high
    assert not found[TRUST].startswith("Do not rely")


def test_an_indicator_that_contradicts_the_labels_is_not_to_be_relied_on(answers):
    walks = [simulate_walk(30, seed=seed) for seed in (1, 2)]
    swapped = [replace(w, labels=replace(w.labels, los=1 - w.labels.los)) for w in walks]
    assert answers(*swapped)[TRUST].startswith("Do not rely on it.")


def test_a_record_on_one_radio_says_nothing_for_a_walk_from_another(answers, tmp_path):
    answers(*(simulate_walk(20, seed=seed) for seed in (1, 2, 3)), site="Hall")
    track_record(tmp_path, keep=True)
    same = replace(simulate_walk(10, seed=4), labels=Labels())
    write_walk(tmp_path / "same.h5", same)
    assert "On 3 labelled walks" in answers(only="same.h5")[TRUST]
    other = replace(simulate_walk(10, seed=5), labels=Labels(), info=WalkInfo(radio="esp32"))
    write_walk(tmp_path / "other.h5", other)
    assert answers(only="other.h5")[TRUST].startswith("It has not been tested here")


def test_one_kind_of_device_at_two_sites_is_placed_at_each(answers):
    def at(site, place, seed):
        camera = Planted(DEVICES["analog camera"], -42, place)
        walk = simulate_floor_walk(Floor(), stop_and_go(planted.STOPS, 2), [camera], seed=seed)
        return replace(walk, info=replace(walk.info, site=site))

    found = answers(at("East", (19, 9), 1), at("West", (4, 4), 2), library=usual_library())[SOURCES]
    assert (
        dist(numbers(r"At East, .*? near x # m, y # m", found), (19, 9)) < 6
    )  # they are 16 m apart
    assert dist(numbers(r"At West, .*? near x # m, y # m", found), (4, 4)) < 6
