import pytest

from convlens.scene.keeping.store import Store
from convlens.scene.models import store_model


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def keep(store):
    return lambda net: store_model([("model.onnx", net.content())], store)
