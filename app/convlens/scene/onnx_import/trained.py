"""Which of a model's numbers training would change. The others are fixed parts of its formulas.

A model that convlens exports itself says so. Any other file is taken to train the tensors that it stores as
weights, and not the constants that its nodes spell out.
"""

from onnx import ModelProto, TensorProto
from pydantic import TypeAdapter

from convlens.scene.onnx_import.records import read_record, write_record

# By the name of an ONNX value. One that is left out is trained if it is worked out from one that is.
Trained = dict[str, bool]

_KEY = "convlens.trained"
_TRAINED: TypeAdapter[Trained] = TypeAdapter(Trained)
_INDEXES = (TensorProto.INT32, TensorProto.INT64)


def record_trained(model: ModelProto, trained: Trained) -> None:
    write_record(model, _KEY, trained)


def trained_in(model: ModelProto) -> Trained:
    stored = {
        each.name: bool(each.dims) and each.data_type not in _INDEXES for each in model.graph.initializer
    }
    return stored | read_record(model, _KEY, _TRAINED, "list of trained weights")
