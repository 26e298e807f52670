"""Every command that works on files, on a usual input and on one ten times as long.

Words as arguments choose commands: python -m tests.benchmarks.commands predict detect
"""

from tests.benchmarks.inputs import LOGS
from tests.benchmarks.side_by_side import Work, compare

COMMANDS = [
    Work("import atheros.dat -o out/walk.h5"),
    *(Work(f"import {log} -o out/walk.h5", is_new=True) for log in LOGS),
    Work("info walk.h5"),
    *(Work(f"export walk.h5 -o out/walk.{kind}") for kind in ("csv", "npz", "mat", "dat")),
    Work("export walk.h5 --format npz -o out/hand-over"),
    Work("train walk.h5 -o out/own.model"),
    Work("evaluate walk.h5"),
    Work("predict walk.h5 -o out/walk.csv", "2x at 2,000 s"),
    Work("predict fast.h5 -o out/walk.csv"),
    Work("predict nexmon.h5 -o out/walk.csv", is_new=True),
    Work("learn camera camera.h5 --library out/own.library"),
    Work("detect walk.h5 --library own.library", "2x at 2,000 s"),
    Work("detect walk.h5 --library generic.library"),
    Work("detect walk.h5", is_new=True),
    Work("detect wide.h5", is_new=True),
    Work("pathloss walk.h5"),
    Work("pathloss walk.h5 --library own.library --device camera"),
    Work("map floor.h5 -o out/map.csv", is_new=True),
    Work("locate floor.h5 --library own.library --device camera", is_new=True),
    Work("report walk.h5 --library own.library -o out/report.html", "2x"),
    Work("report floor.h5 --library own.library -o out/report.pdf", is_new=True),
]


def main():
    compare(COMMANDS)


if __name__ == "__main__":
    main()
