"""Planted emitters, and what a technician does with them on the Interference screen."""

from sightwalk.core.measurements import Marks, Walk
from sightwalk.core.simulate.emitters import EMITTERS
from sightwalk.core.simulate.scene import simulate_sweeps
from sightwalk.core.walks.walk_file import write_walk

CAMERA, SENDER = EMITTERS["analog camera"], EMITTERS["video sender"]  # at 2468 and 2428 MHz


def scene(placed, seconds=30, marks=None, analyzer=None):
    sweeps = simulate_sweeps(placed, seconds, seed=4, analyzer=analyzer)
    return Walk(seconds, sweeps=sweeps, marks=marks or Marks())


def start_with(technician, **walks):
    technician.folder.mkdir(exist_ok=True)
    for name, walk in walks.items():
        write_walk(technician.folder / f"{name}.h5", walk)
    return technician.start_campaign()


def name_it(technician, screen, name):
    technician.until(screen.wizard.name.isVisible)
    technician.type(screen.wizard.name, name)
    technician.click(screen.wizard.go_on)
    technician.settle()


def learn_from_chosen_walk(technician, screen, name):
    screen.tabs.setCurrentWidget(screen.library)
    technician.click(screen.learn)
    name_it(technician, screen, name)


def source_at(screen, mhz):
    """Give the narrowest source that is heard at a frequency, if there is one."""
    there = [
        s for s in screen.heard.list.sources if s.heard and s.band_hz[0] < mhz * 1e6 < s.band_hz[1]
    ]
    return min(there, key=lambda each: each.band_hz[1] - each.band_hz[0], default=None)


def click_source(technician, screen, source):
    sources = screen.heard.list
    row = [each.name for each in sources.sources].index(source.name)
    technician.click(sources.viewport(), sources.visualItemRect(sources.item(row)).center())
