"""The scene that a new model starts from."""

from convlens.engine.network import Network
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.store import Store
from convlens.scene.models import open_model
from convlens.scene.schema import Scene, SeededInput

# Tried in turn where a model leaves its size open: a dense layer may still fit only one.
_USUAL_SIDES = (224, 32, 28, 64, 96, 128, 256, 299, 48, 100, 112, 150, 160, 180, 192, 227, 384, 512)


def first_scene(identity: str, store: Store) -> Scene:
    """The model on sample numbers, which need no preprocessing, at the size that takes it furthest."""
    wanted, reached = open_model(identity, store).input_shape, []
    shapes = (
        tuple(size or usual for size, usual in zip(wanted, (3, side, side), strict=False))
        for side in _USUAL_SIDES
    )
    for shape in dict.fromkeys(shapes):
        scene = Scene(model=identity, softmax=True, input=SeededInput(shape=list(shape)))
        network = Network(resolve(scene, store))
        if not network.fault:
            return scene
        reached.append((len(network.layers), scene))
    return max(reached, key=lambda each: each[0])[1]
