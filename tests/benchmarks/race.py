"""Timing two ways of doing the same work, side by side."""

from time import perf_counter

ROUNDS = 3


def race(ours, theirs):
    """Take turns, and keep each side's best."""
    times_s = {ours: [], theirs: []}
    for _ in range(ROUNDS):
        for work, taken in times_s.items():
            began = perf_counter()
            work()
            taken.append(perf_counter() - began)
    ours_s, theirs_s = map(min, times_s.values())
    return f"{theirs_s / ours_s:.1f}x ({ours_s:.3f} s against {theirs_s:.3f} s)"
