"""Runs every benchmark, or those that are named, each in a process of its own."""

import subprocess
import sys
from pathlib import Path


def run(names):
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    known = [path.stem for path in modules if "\ndef main(" in path.read_text()]
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from {', '.join(known)}.")
    failed = []
    for name in names or known:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"{__package__}.{name}"]).returncode:
            failed.append(name)
    sys.exit(f"Did not finish: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    run(sys.argv[1:])
