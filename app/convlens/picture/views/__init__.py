"""A view for each kind of layer."""

from convlens.engine.layers.conv import Convolution
from convlens.engine.layers.head import Dense, Flatten, Softmax
from convlens.engine.layers.merge import Combine, Concat
from convlens.engine.layers.pointwise import Activation, BatchNorm
from convlens.engine.layers.pool import Pool
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.view import View
from convlens.picture.views.conv import ConvView
from convlens.picture.views.dense import DenseView
from convlens.picture.views.flatten import FlattenView
from convlens.picture.views.given import InputView
from convlens.picture.views.merge import CombineView, ConcatView
from convlens.picture.views.pointwise import ActivationView, BatchNormView
from convlens.picture.views.pool import PoolView
from convlens.picture.views.softmax import SoftmaxView

_VIEWS: dict[type, type[View]] = {
    Convolution: ConvView,
    Pool: PoolView,
    Activation: ActivationView,
    BatchNorm: BatchNormView,
    Combine: CombineView,
    Concat: ConcatView,
    Flatten: FlattenView,
    Dense: DenseView,
    Softmax: SoftmaxView,
}


def view_of(run: Run, index: int, *, tall: bool = False, focus: int | None = None) -> View:
    """`tall` stacks the rows for a phone; `focus` gives one of many channels the first lane."""
    run.network.check_layer(index)
    kind: type[View] = InputView
    if index != INPUT:
        kind = next(view for family, view in _VIEWS.items() if isinstance(run.network.layers[index], family))
    return kind(run, index, tall=tall, focus=focus)
