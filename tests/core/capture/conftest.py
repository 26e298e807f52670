from contextlib import closing

import pytest

from tests.core.capture.helpers import Local, Watched


@pytest.fixture
def capture():
    with Watched() as capture:
        yield capture


@pytest.fixture
def recorder():
    with closing(Local()) as recorder:
        yield recorder
