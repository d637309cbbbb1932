import pytest

from tests.support.workbench import Bench


@pytest.fixture
def bench(app, client):
    return Bench(app, client)
