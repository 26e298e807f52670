from tests.core.capture.conftest import recorder  # noqa: F401
