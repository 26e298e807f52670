"""How long after each fault of an instrument the recorder raises the alarm."""

from contextlib import closing

from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.simulate.standins.cards import DeviceCard, TcpCard, UdpCard
from sightwalk.core.simulate.standins.rfexplorer import RfExplorer
from sightwalk.core.simulate.standins.tinysa import TinySa
from sightwalk.core.system.clock import now
from tests.core.capture.helpers import Local, played_walk

FAULTS = [
    *((card, "csi", f) for card in (UdpCard, TcpCard, DeviceCard) for f in ("unplug", "mute")),
    *((unit, "spectrum", f) for unit in (RfExplorer, TinySa) for f in ("unplug", "reboot")),
]


def measure(make, stream, fault):
    with make(played_walk(), loop=True) as instrument, closing(Local()) as recorder:
        source = instrument.source
        recorder.connect(Setup(source) if stream == "csi" else Setup(analyzer=source))
        recorder.until_more(stream, 3)
        getattr(instrument, fault)()
        began = now()
        recorder.until(lambda: getattr(recorder.latest, stream).state.alarming)
        return [f"{make.__name__}: {fault}", f"{now() - began:.2f} s", "2 s"]


def main():
    print(Table(["Fault", "Measured", "Target"], [measure(*each) for each in FAULTS]))


if __name__ == "__main__":
    main()
