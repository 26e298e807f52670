from dataclasses import replace

import pytest

from sightwalk.core.charts import Chart, Table
from sightwalk.core.measurements import MarksFrom, Unit, WalkInfo
from sightwalk.core.pathloss.fitting import fit_path_loss
from sightwalk.core.report.air import survey
from sightwalk.core.report.parts import Anchor, Heading
from sightwalk.core.report.path_loss import fits_of, path_loss
from sightwalk.core.walks.opening import open_walks
from sightwalk.core.wording import LINK
from tests.core.interference.helpers import usual_library
from tests.core.pathloss.planted import link_walk
from tests.core.pathloss.test_groups import CAMERA, camera_walk, link_walk_past_a_far_camera


def sections(walks):
    selection, library, found = open_walks(walks, tables=True), usual_library(), {}
    for part in path_loss(list(fits_of(library, selection, survey(library, selection)))):
        if isinstance(part, Heading):
            parts = found[part.text] = []
        elif not isinstance(part, Anchor):
            parts.append(part)
    return found


def test_unlike_links_stand_side_by_side_as_in_python():
    walks = [link_walk(mhz=2437), link_walk(mhz=5180, seed=1, rssi_unit=Unit.DB)]
    parts = sections(walks)[LINK]
    laws, reach, files = (part for part in parts if isinstance(part, Table))
    assert [row[0] for row in laws.rows] == ["2.4 GHz, dBm", "5 GHz, uncalibrated"]
    printed = fit_path_loss(walks).table().rows
    assert laws.rows == [row[:-2] for row in printed]
    good, lost = reach.rows  # the uncalibrated link was never lost, and has no level to reach
    assert good[1:3] == fit_path_loss(walks, target_dbm=-67).table().rows[0][-2:]
    assert lost[1:3] == printed[0][-2:]
    assert files.rows == [["walk 1, walk 2", "Fitted"]]
    assert sum(isinstance(part, Chart) for part in parts) == 1


@pytest.mark.parametrize("stated", [None, MarksFrom(CAMERA)])
def test_a_device_is_fitted_from_its_own_walk_and_the_others_are_named(stated):
    own = replace(camera_walk(), info=WalkInfo(marks_from=stated))
    _, laws, *_, files = sections([link_walk_past_a_far_camera(1), own])[CAMERA]
    assert float(laws.rows[0][1]) == pytest.approx(3.6, abs=0.3)
    assert [row[0] for row in files.rows] == ["walk 2", "walk 1"]


def test_a_device_that_is_only_overheard_on_a_link_walk_gets_no_figure():
    assert "does not fall" in sections([link_walk_past_a_far_camera(1)])[CAMERA][0]
