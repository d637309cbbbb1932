"""Where a classifier's scores lie, and the maps behind them."""

from convlens.engine.network import INPUT, Network
from convlens.errors import SceneError
from convlens.scene.tensor import is_vector


def has_evidence(network: Network) -> bool:
    return bool(network.class_layers) and not is_vector(network.input_shape)


def logit_layer(network: Network) -> int:
    """The last layer, or what a last softmax reads."""
    if not has_evidence(network):
        network.require_whole()
        raise SceneError(
            "this picture, a heat map, needs a scene that reads maps, and ends in a score for each class"
        )
    shares = (network.layers[index] for index in network.class_layers if index != INPUT)
    return next((layer.feed.number for layer in shares if layer.gives_shares), len(network.layers) - 1)


def last_maps(network: Network) -> int:
    """The last layer whose maps are larger than 1×1, or else the input."""
    return max(
        index for index in range(INPUT, logit_layer(network) + 1) if not is_vector(network.shape(index))
    )
