"""The options of each layer type, as a user writes them. The engine checks them against shapes."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, StrictBool

from convlens.scene.changes import Changes
from convlens.scene.tensor import PerChannel, Weights

# Far above any limit, so that arithmetic on shapes stays cheap.
LARGEST = 10**9

Count = Annotated[int, Field(strict=True, ge=1, le=LARGEST)]
Margin = Annotated[int, Field(strict=True, ge=0, le=LARGEST)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**63)]
# No control characters: names end up in XML, which cannot hold them.
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f\ufffe\uffff]*$")]
Size = Count | tuple[Count, Count]
NumericPadding = Margin | tuple[Margin, Margin] | tuple[Margin, Margin, Margin, Margin]
Padding = NumericPadding | Literal["valid", "full", "same", "same_lower"]
PaddingMode = Literal["zeros", "reflect", "replicate", "circular"]
Order = Literal["chw", "hwc"]


class Strict(BaseModel):
    """A typo never passes as a default."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True)


class Node(Strict):
    name: Name | None = None
    sources: list[Name] | None = Field(None, alias="from", min_length=1, max_length=1000)


class FilterOptions(Strict):
    weights: Weights | None = None
    bias: PerChannel | None = None
    filters: Count | None = None
    kernel: Size | None = None
    seed: Seed | None = None
    changes: Changes | None = None
    stride: Size = 1
    dilation: Size = 1
    groups: Count = 1


class ConvOptions(FilterOptions):
    padding: Padding = 0
    padding_mode: PaddingMode = "zeros"
    flip: StrictBool = False


class ConvSpec(ConvOptions, Node):
    type: Literal["conv"]


class ConvTransposeSpec(FilterOptions, Node):
    type: Literal["conv_transpose"]
    padding: NumericPadding = 0
    output_padding: Margin | tuple[Margin, Margin] = 0


class PoolOptions(Strict):
    kernel: Size
    stride: Size | None = None
    padding: Padding = 0
    dilation: Size = 1
    ceil_mode: StrictBool = False


class MaxPoolSpec(PoolOptions, Node):
    type: Literal["max_pool"]


class AvgPoolSpec(PoolOptions, Node):
    type: Literal["avg_pool"]
    count_include_pad: StrictBool = True


class GlobalAvgPoolSpec(Node):
    type: Literal["global_avg_pool"]


class ActivationSpec(Node):
    type: Literal["relu", "sigmoid", "tanh", "silu", "hard_swish", "log"]


class LeakyReluSpec(Node):
    type: Literal["leaky_relu"]
    slope: FiniteFloat = 0.01


class HardSigmoidSpec(Node):
    type: Literal["hard_sigmoid"]
    slope: FiniteFloat = 1 / 6
    offset: FiniteFloat = 0.5


class ClipSpec(Node):
    type: Literal["clip"]
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None


class BatchNormSpec(Node):
    type: Literal["batch_norm"]
    mean: PerChannel | None = None
    variance: PerChannel | None = None
    scale: PerChannel | None = None
    shift: PerChannel | None = None
    epsilon: FiniteFloat = Field(1e-5, ge=0)


class MergeSpec(Node):
    type: Literal["add", "multiply", "concat"]


class FlattenSpec(Node):
    type: Literal["flatten"]
    order: Order = "chw"


class DenseSpec(Node):
    type: Literal["dense"]
    weights: Weights | None = None
    bias: PerChannel | None = None
    units: Count | None = None
    seed: Seed | None = None
    changes: Changes | None = None


class SoftmaxSpec(Node):
    type: Literal["softmax"]
    temperature: FiniteFloat = Field(1, gt=0)


LayerSpec = Annotated[
    ConvSpec
    | ConvTransposeSpec
    | MaxPoolSpec
    | AvgPoolSpec
    | GlobalAvgPoolSpec
    | ActivationSpec
    | LeakyReluSpec
    | HardSigmoidSpec
    | ClipSpec
    | BatchNormSpec
    | MergeSpec
    | FlattenSpec
    | DenseSpec
    | SoftmaxSpec,
    Field(discriminator="type"),
]
