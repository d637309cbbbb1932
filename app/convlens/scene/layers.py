"""The options of each layer type, as a user writes them. The engine checks them against shapes."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, get_args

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
_Factor = Annotated[float, Field(strict=True, gt=0, le=LARGEST)]
NumericPadding = Margin | tuple[Margin, Margin] | tuple[Margin, Margin, Margin, Margin]
Padding = NumericPadding | Literal["valid", "full", "same", "same_lower", "causal"]
PaddingMode = Literal["zeros", "reflect", "replicate", "circular"]
Order = Literal["chw", "hwc"]


class Strict(BaseModel):
    """A typo never passes as a default."""

    model_config = ConfigDict(extra="forbid", serialize_by_alias=True)


WINDOWS, CELLS, ANSWERS, BRANCHES = "Windows", "Cell by cell", "Towards an answer", "Joining branches"
PEERS, MOVES = "Against other cells", "Moving cells"


class Kind(NamedTuple):
    """A layer type in a menu: its title, its heading, and the options that a new one starts with."""

    title: str
    group: str
    start: dict[str, Any] = {}  # noqa: RUF012


Kinds = dict[str, Kind]


# A scene builds every layer's validator within its own, so one for each is seldom needed.
class Node(Strict, defer_build=True):
    kinds: ClassVar[Kinds]
    name: Name | None = None
    sources: list[Name] | None = Field(None, alias="from", min_length=1, max_length=1000)


class LearningNode(Node):
    frozen: StrictBool = Field(False, description="Whether its own numbers stay as they are in training.")


class FilterOptions(Strict):
    weights: Weights | None = None
    bias: PerChannel | None = None
    filters: Count | None = None
    kernel: Size | None = None
    seed: Seed | None = None
    seeded_bias: StrictBool = Field(True, description="Whether generated weights come with a bias.")
    changes: Changes | None = None
    stride: Size = 1
    dilation: Size = 1
    groups: Count = 1


class ConvOptions(FilterOptions):
    padding: Padding = 0
    padding_mode: PaddingMode = "zeros"
    flip: StrictBool = False


class ConvSpec(ConvOptions, LearningNode):
    kinds = {"conv": Kind("Conv", WINDOWS, {"filters": 1, "kernel": 3})}
    type: Literal["conv"]


class ConvTransposeSpec(FilterOptions, LearningNode):
    kinds = {"conv_transpose": Kind("Transposed conv", WINDOWS, {"filters": 1, "kernel": 2, "stride": 2})}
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
    kinds = {"max_pool": Kind("Max pool", WINDOWS, {"kernel": 2})}
    type: Literal["max_pool"]


class AvgPoolSpec(PoolOptions, Node):
    kinds = {"avg_pool": Kind("Average pool", WINDOWS, {"kernel": 2})}
    type: Literal["avg_pool"]
    count_include_pad: StrictBool = True


class GlobalAvgPoolSpec(Node):
    kinds = {"global_avg_pool": Kind("Global average", WINDOWS)}
    type: Literal["global_avg_pool"]


class UpsampleSpec(Node):
    kinds = {"upsample": Kind("Upsample", WINDOWS, {"scale": 2})}
    type: Literal["upsample"]
    scale: _Factor | tuple[_Factor, _Factor] | None = None
    size: Size | None = None
    mode: Literal["nearest", "bilinear"] = "nearest"
    align_corners: StrictBool = False


class CropSpec(Node):
    kinds = {"crop": Kind("Crop", WINDOWS, {"margins": (0, 0, 0, 1)})}
    type: Literal["crop"]
    margins: NumericPadding


class ActivationSpec(Node):
    kinds = {
        "relu": Kind("ReLU", CELLS),
        "sigmoid": Kind("Sigmoid", CELLS),
        "tanh": Kind("Tanh", CELLS),
        "silu": Kind("SiLU", CELLS),
        "hard_swish": Kind("Hard swish", CELLS),
        "log": Kind("Logarithm", CELLS),
    }
    type: Literal["relu", "sigmoid", "tanh", "silu", "hard_swish", "log"]


class LeakyReluSpec(Node):
    kinds = {"leaky_relu": Kind("Leaky ReLU", CELLS)}
    type: Literal["leaky_relu"]
    slope: FiniteFloat = 0.01


class PreluSpec(LearningNode):
    kinds = {"prelu": Kind("PReLU", CELLS)}
    type: Literal["prelu"]
    slope: PerChannel | None = None


class EluSpec(Node):
    kinds = {"elu": Kind("ELU", CELLS)}
    type: Literal["elu"]
    alpha: FiniteFloat = 1


class GeluSpec(Node):
    kinds = {"gelu": Kind("GELU", CELLS)}
    type: Literal["gelu"]
    approximate: Literal["none", "tanh"] = "none"


class HardSigmoidSpec(Node):
    kinds = {"hard_sigmoid": Kind("Hard sigmoid", CELLS)}
    type: Literal["hard_sigmoid"]
    slope: FiniteFloat = 1 / 6
    offset: FiniteFloat = 0.5


class ClipSpec(Node):
    kinds = {"clip": Kind("Clip", CELLS, {"min": 0, "max": 6})}
    type: Literal["clip"]
    min: FiniteFloat | None = None
    max: FiniteFloat | None = None


class BatchNormSpec(LearningNode):
    kinds = {"batch_norm": Kind("Batch norm", CELLS)}
    type: Literal["batch_norm"]
    mean: PerChannel | None = None
    variance: PerChannel | None = None
    scale: PerChannel | None = None
    shift: PerChannel | None = None
    epsilon: FiniteFloat = Field(1e-5, ge=0)


class LocalResponseNormSpec(Node):
    kinds = {"local_response_norm": Kind("Local response norm", PEERS, {"size": 5})}
    type: Literal["local_response_norm"]
    size: Count
    alpha: FiniteFloat = Field(1e-4, ge=0)
    beta: FiniteFloat = 0.75
    k: FiniteFloat = Field(1, gt=0)


class NormOptions(Strict):
    scale: PerChannel | None = None
    shift: PerChannel | None = None
    epsilon: FiniteFloat = Field(1e-5, gt=0)


class GroupNormSpec(NormOptions, LearningNode):
    kinds = {"group_norm": Kind("Group norm", PEERS, {"groups": 2})}
    type: Literal["group_norm"]
    groups: Count


class LayerNormSpec(NormOptions, LearningNode):
    kinds = {"layer_norm": Kind("Layer norm", PEERS)}
    type: Literal["layer_norm"]


class PixelShuffleSpec(Node):
    kinds = {
        "pixel_shuffle": Kind("Pixel shuffle", MOVES, {"factor": 2}),
        "pixel_unshuffle": Kind("Pixel unshuffle", MOVES, {"factor": 2}),
    }
    type: Literal["pixel_shuffle", "pixel_unshuffle"]
    factor: Count


class ChannelShuffleSpec(Node):
    kinds = {"channel_shuffle": Kind("Channel shuffle", MOVES, {"groups": 2})}
    type: Literal["channel_shuffle"]
    groups: Count


class TakeChannelsSpec(Node):
    kinds = {"take_channels": Kind("Take channels", MOVES, {"count": 1})}
    type: Literal["take_channels"]
    first: Margin = 0
    count: Count


class MergeSpec(Node):
    kinds = {name: Kind(name.capitalize(), BRANCHES) for name in ("add", "multiply", "concat")}
    type: Literal["add", "multiply", "concat"]


class FlattenSpec(Node):
    kinds = {"flatten": Kind("Flatten", ANSWERS)}
    type: Literal["flatten"]
    order: Order = "chw"


class DenseSpec(LearningNode):
    kinds = {"dense": Kind("Dense", ANSWERS, {"units": 3})}
    type: Literal["dense"]
    weights: Weights | None = None
    bias: PerChannel | None = None
    units: Count | None = None
    seed: Seed | None = None
    changes: Changes | None = None


class SoftmaxSpec(Node):
    kinds = {"softmax": Kind("Softmax", ANSWERS)}
    type: Literal["softmax"]
    temperature: FiniteFloat = Field(1, gt=0)


LayerSpec = Annotated[
    ConvSpec
    | ConvTransposeSpec
    | MaxPoolSpec
    | AvgPoolSpec
    | GlobalAvgPoolSpec
    | UpsampleSpec
    | ActivationSpec
    | LeakyReluSpec
    | PreluSpec
    | EluSpec
    | GeluSpec
    | HardSigmoidSpec
    | ClipSpec
    | BatchNormSpec
    | LocalResponseNormSpec
    | GroupNormSpec
    | LayerNormSpec
    | PixelShuffleSpec
    | ChannelShuffleSpec
    | TakeChannelsSpec
    | CropSpec
    | MergeSpec
    | FlattenSpec
    | DenseSpec
    | SoftmaxSpec,
    Field(discriminator="type"),
]

SPECS: dict[str, type[Node]] = {
    name: spec for spec in get_args(get_args(LayerSpec)[0]) for name in spec.kinds
}
KINDS = {name: spec.kinds[name] for name, spec in SPECS.items()}
