import pytest

from sightwalk.core.capture.setup import Setup
from sightwalk.core.live.marks_from import for_next_walk
from sightwalk.core.measurements import MarksFrom

LINK, CAMERA, OVEN = MarksFrom(), MarksFrom("Camera"), MarksFrom("Oven")
CARD, ANALYZER, BOTH = Setup("card"), Setup("", "port"), Setup("card", "port")


@pytest.mark.parametrize(
    ("chosen", "setup", "learned", "expected"),
    [
        (None, BOTH, ["Camera"], LINK),
        (OVEN, BOTH, ["Camera"], OVEN),
        (OVEN, CARD, ["Oven"], LINK),
        (LINK, ANALYZER, ["Camera"], CAMERA),
        (LINK, ANALYZER, ["Camera", "Oven"], None),
        (None, ANALYZER, [], None),
        (OVEN, Setup(), [], OVEN),
    ],
)
def test_the_default_is_something_that_the_instruments_measure(chosen, setup, learned, expected):
    assert for_next_walk(chosen, setup, learned) == expected


def test_a_typed_name_is_tidied():
    assert [MarksFrom.named(" Link "), MarksFrom.named(" Door \t camera")] == [
        LINK,
        MarksFrom("Door camera"),
    ]
