from sightwalk.core.capture.health import Health, StreamHealth, StreamState
from sightwalk.core.capture.recorder.metadata import WalkMetadata
from sightwalk.core.capture.setup import Setup
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from tests.core.walks.helpers import some_sweeps


def test_a_setting_that_shifts_the_levels_in_mid_walk_is_named(tmp_path):
    journal = JournalWriter(tmp_path / "walk.h5", WalkInfo())
    notes = WalkMetadata(WalkInfo(), 0.0, lambda entry: entry(journal))

    def report(offset_db):
        analyzer = StreamHealth(StreamState.LIVE, details={"offset_db": offset_db})
        notes.describe(Setup("", "port"), Health(spectrum=analyzer))

    report(5)
    report(0)
    journal.add_sweeps(notes.on_walk_range(some_sweeps(2)))
    report(0)
    report(30)
    journal.close(1.0)
    (warning,) = open_walk(tmp_path / "walk.h5").info.warnings
    assert "offset in dB changed from 0 to 30" in warning
