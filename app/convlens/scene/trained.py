"""Trained models that are too large to ship, which `convlens fetch` puts into the data folder."""

import hashlib
from typing import NamedTuple

from convlens.errors import NotFetchedError, SceneError
from convlens.scene.examples import example
from convlens.scene.keeping.store import Store


class Trained(NamedTuple):
    title: str
    # The example that has its layers, under the names of its weights.
    untrained: str
    repository: str
    file: str
    size: int
    sha256: str


# Links hold these names, so a name keeps its weights. Each was trained on ImageNet.
TRAINED = {
    "resnet18": Trained(
        "ResNet-18",
        "resnet18-untrained",
        "timm/resnet18.a1_in1k",
        "model.safetensors",
        46_807_446,
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    )
}


def is_fetched(name: str, store: Store) -> bool:
    return bool(store.named(name))


def fetched_model(name: str, store: Store) -> bytes:
    """As an ONNX file."""
    title = TRAINED[name].title
    if not (identity := store.named(name)):
        raise NotFetchedError(f"trained {title} is not here yet; `convlens fetch {name}` gets it", name)
    try:
        return store.get("model", identity)
    except SceneError:
        raise NotFetchedError(
            f"this copy of {title} is damaged; `convlens fetch {name}` repairs it", name
        ) from None


def keep_trained(name: str, weights: bytes, store: Store) -> None:
    """`weights` is the published file. Any other is refused, before anything is written."""
    from safetensors.numpy import load

    from convlens.scene.onnx_import.state import with_state

    trained = TRAINED[name]
    if hashlib.sha256(weights).hexdigest() != trained.sha256:
        raise SceneError(
            f"this is not the {trained.file} of {trained.repository}: "
            "its checksum differs, so nothing was kept"
        )
    model = with_state(example(trained.untrained).layers, load(weights))
    store.give_name(name, store.put("model", model.SerializeToString()))
