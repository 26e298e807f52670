import pytest
from hypothesis import given
from hypothesis import strategies as st

from sightwalk.core.errors import SightwalkError
from sightwalk.gui.screens.map.lengths import FOOT_M, length_m, size_words

SAME = [
    (12.5, ["12.5", "12,5", " 12.5m ", "12,50 M", "12.5 metres", "1250 cm", "12 m 50 cm", "12½ m"]),
    (
        12.5,
        ["12500mm", "12 500 mm", "12,500 mm", "12.500 mm", "12\u00a0500 mm", "12.500", "12,500"],
    ),
    (41.5 * FOOT_M, ["41.5 ft", "41.5'", "41' 6\"", "41'-6\"", "41'6", "41 ft. 6 in.", "498 in"]),
    (41.5 * FOOT_M, ["41\u2019 6\u201d", "41\u2032 6\u2033", "41' 6''", "41 feet, 6 inches"]),
    ((41 + 6.5 / 12) * FOOT_M, ["41'-6 1/2\"", "41' 6½\"", "41' 6-1/2\"", "41 ft 6.5 in"]),
]


@pytest.mark.parametrize(("text", "metres"), [(t, m) for m, texts in SAME for t in texts])
def test_a_length_is_read_as_people_write_it(text, metres):
    assert length_m(text) == pytest.approx(metres)


def test_a_typed_unit_outweighs_the_chosen_one():
    assert length_m("10", FOOT_M) == pytest.approx(3.048)
    assert length_m("10 m", FOOT_M) == 10


@pytest.mark.parametrize(
    "text",
    [
        "",
        "m",
        "0",
        "-3",
        "12 5",
        "3 x 4",
        "12 m 50",
        "6 in 4 ft",
        "1.2.3",
        "1,200 ft",
        "1/0",
        "nan",
    ],
)
def test_what_is_unclear_is_refused(text):
    with pytest.raises(SightwalkError):
        length_m(text)


@given(st.text("0123456789 .,-/'\"mftinc½", max_size=60) | st.text())
def test_any_text_is_a_length_or_is_refused(text):
    try:
        metres = length_m(text)
    except SightwalkError:
        return
    assert 0 < metres < float("inf")


def test_a_size_is_given_in_both_units():
    assert size_words(20, 10) == "20.0 by 10.0 m (65.6 by 32.8 ft)"
