"""Literal exchanges, written from the protocols. None was recorded from a real unit."""


def converse(driver, transcript):
    """Check each (time, received, must send) in turn, and give the sweeps."""
    for at, received, expected in transcript:
        assert driver.step(received, at) == expected, (at, received)
    return driver.take()
