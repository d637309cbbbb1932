"""Which class runs each layer type, and the steps that they give."""

from typing import Annotated

from pydantic import Field

from convlens.engine.layer import Layer
from convlens.engine.layers.conv import Conv, ConvStep, ConvTranspose
from convlens.engine.layers.head import Dense, DenseStep, Flatten, FlattenStep, Softmax, SoftmaxStep
from convlens.engine.layers.merge import Combine, Concat, MergeStep
from convlens.engine.layers.pointwise import FUNCTIONS, Activation, ActivationStep, BatchNorm, BatchNormStep
from convlens.engine.layers.pool import AvgPool, MaxPool, MaxStep, MeanStep

LAYER_TYPES: dict[str, type[Layer]] = {
    "conv": Conv,
    "conv_transpose": ConvTranspose,
    "max_pool": MaxPool,
    "avg_pool": AvgPool,
    "global_avg_pool": AvgPool,
    **dict.fromkeys(FUNCTIONS, Activation),
    "batch_norm": BatchNorm,
    "add": Combine,
    "multiply": Combine,
    "concat": Concat,
    "flatten": Flatten,
    "dense": Dense,
    "softmax": Softmax,
}

AnyStep = Annotated[
    ConvStep
    | MaxStep
    | MeanStep
    | ActivationStep
    | BatchNormStep
    | MergeStep
    | FlattenStep
    | DenseStep
    | SoftmaxStep,
    Field(discriminator="kind"),
]
