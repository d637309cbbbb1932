"""Where the stage has to be to show the cell that is being typed."""

from typing import Any

from convlens.engine.layer import Cell
from convlens.engine.layers.conv import Convolution
from convlens.engine.network import INPUT, Network
from convlens.scene.tensor import Shape


def cursor_showing(tensor: str, index: Shape, network: Network, selected: int, cell: Cell) -> dict[str, Any]:
    """The fields of the cursor that must change. The window stays where it is."""
    layer = network.layers[selected] if 0 <= selected < len(network.layers) else None

    def on_map(number: int, lane: int | None = None) -> dict[str, Any]:
        return {"cell": (number, *cell[1:]), "channel": lane}

    if tensor != "input":
        return on_map(*index[:2])
    if layer and layer.feed.number == INPUT:
        if isinstance(layer, Convolution):
            group, lane = divmod(index[0], layer.slices)
            per_group = layer.shape[0] // layer.groups
            return on_map(cell[0] if cell and cell[0] // per_group == group else group * per_group, lane)
        if len(layer.shape) == 3 and layer.shape[0] == network.input_shape[0]:
            return on_map(index[0])
    return {"layer": INPUT, "cell": index, "channel": None}
