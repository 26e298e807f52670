import pytest

from tests.gui.screens.map.surveyor import Surveyor


@pytest.fixture
def surveyor(technician):
    return Surveyor(technician)
