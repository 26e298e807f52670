import pytest

from sightwalk.core.errors import FormatError
from sightwalk.gui.campaign.plan_dialog import parse_points


@pytest.mark.parametrize(
    "typed",
    ["1, 2.5, 4", "1 2.5 4", "1,2.5,4", "1; 2,5; 4", "1;2,5;4", " 1 m, 2.5m, 4 m ", "1 2,5 4"],
)
def test_points_as_people_type_them(typed):
    assert parse_points(typed) == (1, 2.5, 4)


@pytest.mark.parametrize("typed", ["1,5", "1,2, 4", "1, -2", "0, 1", "1, 2 ft", "1, nan", "1..2"])
def test_points_that_are_ambiguous_or_no_distance_are_refused(typed):
    with pytest.raises(FormatError):
        parse_points(typed)


def test_no_points():
    assert parse_points("  ") == ()
