import pytest

from tests.views.logs import eventful_log


@pytest.fixture
def log(tmp_path):
    return eventful_log(tmp_path / "every thing é.db")
