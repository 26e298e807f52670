"""The radio boards that an RF Explorer may hold. Its own config line has the last word."""

from dataclasses import dataclass

from sightwalk.core.capture.analyzers.rfexplorer.wire import UnitInfo

NO_BOARD = 255
_WSUB3G = 5
_POINT_S = 3.3e-3  # reported of the IoT module and of a WSUB1G+
_CLASSIC_POINT_S = 1.7e-3  # a WSUB3G's recordings: 188 ms for 112 points,
_HERTZ_S = 1.6 / 600e6  # and 1.6 s over 600 MHz


@dataclass(frozen=True)
class Board:
    name: str
    min_mhz: float
    max_mhz: float
    any_points: bool = False  # or else fixed at 112
    adds_input_gain: bool = False  # its levels already allow for its attenuator or LNA

    def reaches(self, frequency_hz: float) -> bool:
        return self.min_mhz <= frequency_hz / 1e6 <= self.max_mhz

    def sweep_s(self, points: int, span_hz: float) -> float:
        return max(points * (_POINT_S if self.any_points else _CLASSIC_POINT_S), span_hz * _HERTZ_S)


_BOARDS = {
    0: Board("433M", 430, 440),
    1: Board("868M", 860, 870),
    2: Board("915M", 910, 920),
    3: Board("WSUB1G", 240, 960),
    4: Board("2.4G", 2350, 2550),
    _WSUB3G: Board("WSUB3G", 15, 2700),
    6: Board("6G", 4850, 6100),
    10: Board("WSUB1G+", 0.05, 960, any_points=True),
    11: Board("ProAudio", 15, 2700, any_points=True, adds_input_gain=True),
    12: Board("2.4G+", 2350, 2550, adds_input_gain=True),
    13: Board("4G+", 240, 4000, any_points=True),
    14: Board("6G+", 240, 6100, any_points=True),
    NO_BOARD: Board("none", 0, 0),
}
_IOT_MODULE = Board("WSUB3G", 15, 2700, any_points=True, adds_input_gain=True)


def board_of(identity: UnitInfo, expansion: bool) -> Board:
    if (identity.main_model, identity.expansion_model) == (_WSUB3G, NO_BOARD) and not expansion:
        return _IOT_MODULE
    model = identity.expansion_model if expansion else identity.main_model
    return _BOARDS.get(model) or unknown_board(f"model {model}")


def unknown_board(name: str) -> Board:
    """Take it to be like the Plus models."""
    return Board(name, 0, 10_000, any_points=True)
