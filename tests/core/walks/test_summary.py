from sightwalk.core.measurements import Flag, Label, Presses
from sightwalk.core.walks.summary import summarise, total
from tests.core.walks.helpers import some_walk

LOS, NLOS = Label.LOS, Label.NLOS


def test_channels_are_those_of_the_packets_that_count():
    hopping, other = some_walk(1), some_walk(1)
    hopping.packets.header["channel_mhz"][:30] = [5180] * 10 + [2437] * 10 + [2462] * 10
    hopping.packets.header["flags"][20:30] = Flag.STALE
    other.packets.header["channel_mhz"] = 2412
    assert summarise(hopping).channels_mhz == (2437, 5180)
    assert total(map(summarise, [hopping, other])).channels_mhz == (2412, 2437, 5180)


def test_a_repeated_press_is_found_until_its_stretch_is_edited():
    presses = Presses.from_rows([(1, LOS), (3, NLOS), (5, NLOS), (8, LOS)])
    labels = presses.labels(10)
    repeated = summarise(some_walk(presses=presses, labels=labels)).repeated_presses
    assert repeated == ((3, 5, NLOS),)
    assert presses.repeats(labels.relabelled(4, 5, LOS)) == []
