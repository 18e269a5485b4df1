import pytest


@pytest.fixture(params=["local"])
def launcher(request, local):
    """Each launcher in turn, prepared."""
    return local
