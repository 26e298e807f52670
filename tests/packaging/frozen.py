"""Runs what `start.py package` built."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from sightwalk.core import __version__

ROOT = Path(__file__).parents[2]
DIST = ROOT / "dist"
PATIENCE_S = 600


def built(pattern):
    found = list(DIST.glob(pattern.format(version=__version__)))
    assert len(found) == 1, "run `python packaging/start.py package` first"
    return found[0]


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **options)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.2)


class Frozen:
    """The unpacked archive's program, with no Python and nothing else on its path."""

    def __init__(self, folder, home, screen):
        self.folder, self.home = folder, home
        # On a busy machine, torch's threads spend minutes waiting for each other.
        environment = {"PATH": str(home / "none"), "HOME": home, "OMP_NUM_THREADS": "1", **screen}
        environment["TMPDIR"] = home
        self._options = {"cwd": home, "env": environment}

    def run(self, *words):
        return output_of(self.folder / "sightwalk", *words, **self._options)

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    @contextmanager
    def running(self, *words):
        """It must end cleanly when asked to, and have logged no unexpected error."""
        command = [self.folder / "sightwalk", *words]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **pipes, **self._options) as process:
            try:
                yield process
                process.send_signal(signal.SIGTERM)
                _, errors = process.communicate(timeout=PATIENCE_S)
            finally:
                process.kill()
        assert process.returncode == 0, errors
        assert "Traceback" not in errors + "".join(map(Path.read_text, self.home.rglob("*.log")))
