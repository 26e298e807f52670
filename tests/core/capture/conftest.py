import pytest

from tests.core.capture.helpers import Watched


@pytest.fixture
def capture():
    with Watched() as capture:
        yield capture
