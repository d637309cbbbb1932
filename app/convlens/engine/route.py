"""The order of a walk: forwards through the layers and then, given a target, back to the input."""

from collections.abc import Iterator

from convlens.engine.cursor import LOSS, UPDATE, Cursor
from convlens.engine.network import INPUT
from convlens.engine.run import Run


class Route:
    """Its stops are cursors with no cell. A layer's stop has the layer's index, and the rest count on."""

    def __init__(self, run: Run, *, goes_back: bool = True) -> None:
        self.network = run.network
        stops = [Cursor(index, ()) for index in range(INPUT, len(run.outputs))]
        self.stops = dict(enumerate([*stops, *(_back(run) if goes_back else ())], INPUT))

    def number(self, cursor: Cursor) -> int:
        """The stop that a cursor is at, or else that of its layer."""
        here = cursor._replace(cell=(), beat=None, channel=None, for_class=None)
        numbers = {stop: number for number, stop in self.stops.items()}
        return numbers.get(here, numbers.get(Cursor(here.layer, (), gradient=here.gradient), cursor.layer))

    def end_of(self, number: int) -> Cursor:
        stop = self.stops[number]
        return stop._replace(cell=tuple(size - 1 for size in stop.shape(self.network)))


def _back(run: Run) -> Iterator[Cursor]:
    if not (backward := run.backward) or not (layers := run.network.layers):
        return
    yield Cursor(len(layers) - 1, (), picture=LOSS)
    # A gradient is shown as the input of the layer that sends it back, unless no layer reads it first.
    read_first = {layer.feed.number for layer in layers}
    for layer in reversed(layers):
        if layer.index not in read_first and layer.index <= backward.start:
            yield Cursor(layer.index, (), gradient="output")
        for name in layer.learnable if layer.learns else ():
            yield Cursor(layer.index, (), gradient="weights" if name == "weights" else "bias")
        yield Cursor(layer.index, (), gradient="input")
    if first := next((layer for layer in layers if layer.learns), None):
        yield Cursor(first.index, (), picture=UPDATE, gradient="weights")
