"""The radio boards that an RF Explorer may hold. Its own config line has the last word."""

from dataclasses import dataclass

from sightwalk.core.formats.rfexplorer_wire import Identity

NO_BOARD = 255
_WSUB3G = 5
_PLUS_2400 = 12


@dataclass(frozen=True)
class Board:
    name: str
    min_mhz: float
    max_mhz: float
    any_points: bool = False  # or else fixed at 112

    def reaches(self, frequency_hz: float) -> bool:
        return self.min_mhz <= frequency_hz / 1e6 <= self.max_mhz


_BOARDS = {
    0: Board("433M", 430, 440),
    1: Board("868M", 860, 870),
    2: Board("915M", 910, 920),
    3: Board("WSUB1G", 240, 960),
    4: Board("2.4G", 2350, 2550),
    _WSUB3G: Board("WSUB3G", 15, 2700),
    6: Board("6G", 4850, 6100),
    10: Board("WSUB1G+", 0.05, 960, any_points=True),
    11: Board("ProAudio", 15, 2700, any_points=True),
    _PLUS_2400: Board("2.4G+", 2350, 2550),
    13: Board("4G+", 240, 4000, any_points=True),
    14: Board("6G+", 240, 6100, any_points=True),
    NO_BOARD: Board("none", 0, 0),
}


def board_of(identity: Identity, expansion: bool) -> Board:
    if _is_iot_module(identity) and not expansion:
        return Board("WSUB3G", 15, 2700, any_points=True)
    model = _model(identity, expansion)
    return _BOARDS.get(model, Board(f"model {model}", 0, 10_000, any_points=True))


def adds_own_input_gain(identity: Identity, expansion: bool) -> bool:
    return _is_iot_module(identity) or _model(identity, expansion) == _PLUS_2400


def _model(identity: Identity, expansion: bool) -> int:
    return identity.expansion_model if expansion else identity.main_model


def _is_iot_module(identity: Identity) -> bool:
    return (identity.main_model, identity.expansion_model) == (_WSUB3G, NO_BOARD)
