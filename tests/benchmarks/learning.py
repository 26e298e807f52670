"""Learning in the background: how soon a model is ready, what it costs capture, and its verdicts.

All is simulated. A walk is one minute of 3x2x56 at 100 packets/s, and the starter is in use, so
every walk is scored by both models.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from sightwalk.core.capture.client import Capture
from sightwalk.core.capture.recorder.journal_worker import seal_in_child
from sightwalk.core.capture.setup import Setup
from sightwalk.core.charts import Table
from sightwalk.core.los.background import Basis, LearningJob
from sightwalk.core.los.card import STARTER_PATH
from sightwalk.core.los.comparison import Outcome
from sightwalk.core.measurements import WalkInfo
from sightwalk.core.simulate.channel import simulate_walk
from sightwalk.core.system.network import free_loopback_address
from sightwalk.core.walks.campaign.campaign import Campaign
from sightwalk.core.walks.journal.writer import JournalWriter
from sightwalk.core.walks.opening import open_walk
from sightwalk.core.walks.walk_file import write_walk
from sightwalk.gui.main import limit_blas_threads
from tests.benchmarks.flood import flooding

TARGETS_S = {10: 15, 100: 60}  # by the number of walks
FLOOD_HZ, FLOOD_S = 5000, 8
TRIALS = 1000


def time_from_stop(folder, walks):
    """Bring a campaign to one walk short. Then time sealing the last, listing it, and the job."""
    from tests.core.walks.helpers import record

    for seed in range(len(list(folder.glob("*.h5"))), walks - 1):
        write_walk(folder / f"walk {seed}.h5", simulate_walk(60, seed=seed))
    LearningJob(folder, STARTER_PATH, trains=False).result()
    (campaign := Campaign(folder)).listing()
    last = simulate_walk(60, seed=walks - 1)
    record(writer := JournalWriter(folder / f"walk {walks - 1}.h5", last.info), last)

    began_s = time.perf_counter()
    writer.close(last.duration_s)
    seal_in_child(writer.path)
    campaign.listing()
    new = LearningJob(folder, STARTER_PATH, trains=True).result()
    new.save(folder, Basis())
    taken_s = time.perf_counter() - began_s
    assert len(new.card.walks) == new.comparison.walks == walks
    return [f"Stop to a compared model, {walks} walks", f"{taken_s:.1f} s", f"{TARGETS_S[walks]} s"]


def lost_meanwhile(folder, path):
    source = str(free_loopback_address("udp"))
    with Capture() as capture:
        capture.connect(Setup(source, simulated=True))
        capture.start(path, WalkInfo())
        while not (capture.poll() and path.with_suffix(".h5.journal").exists()):
            time.sleep(0.05)
        job = LearningJob(folder, STARTER_PATH, trains=True)
        with flooding(source, FLOOD_HZ * FLOOD_S) as sent:
            while not sent.done():
                time.sleep(1 / 30)
                capture.poll()
                job.poll()
                if not job.running:
                    job = LearningJob(folder, STARTER_PATH, trains=True)
        job.cancel()
    lost = sent.result() - len(open_walk(path).packets)
    return [f"Lost at {FLOOD_HZ:,} packets/s while learning", f"{lost} of {sent.result():,}", "0"]


def verdicts():
    from tests.core.los.paired_walks import share_called

    def better(walks, new, old, **options):
        options = {"one_label": False, "trials": TRIALS} | options
        return f"{share_called(Outcome.BETTER, walks, new, old, **options):.1%}"

    for new, old in [(0.8, 0.8), (0.85, 0.75), (0.85, 0.55)]:
        for one_label, counts in [(False, (3, 4, 6, 10, 20)), (True, (6, 12, 24, 60))]:
            walks = f"{', '.join(map(str, counts))} walks{' of one label' * one_label}"
            shares = ", ".join(better(n, new, old, one_label=one_label) for n in counts)
            yield [f"{new:.0%} called better than {old:.0%} on {walks}", shares, ""]
    for new in (0.8, 0.77):
        share = better(20, new, 0.8, after_each=True)
        yield [f"{new:.0%} called better than 80% after any of 20 walks", share, ""]


def main(most_walks=100):
    limit_blas_threads()
    with TemporaryDirectory() as name:
        (folder := Path(name) / "campaign").mkdir()
        rows = [time_from_stop(folder, 10), lost_meanwhile(folder, Path(name) / "flood.h5")]
        if int(most_walks) >= 100:
            rows.append(time_from_stop(folder, 100))
    print(Table(["Work", "Measured", "Target"], [*rows, *verdicts()]))


if __name__ == "__main__":
    main(*sys.argv[1:])
