import os

# Before NumPy loads. Tests run side by side, and BLAS would start a thread for every core in each of them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import httpx
import pytest

from convlens.settings import Settings
from convlens.web.app import create_app


def pytest_itemcollected(item):
    if item.path.parent.name == "browser":
        item.add_marker("live")


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test reaches the developer's own data, or another worker's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONVLENS_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture
def app(tmp_path):
    return create_app(Settings(data_dir=tmp_path / "data"))


@pytest.fixture
async def client(app):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        yield client
