"""Which of a model's numbers training would change. The others are fixed parts of its formulas.

A model that convlens exports itself says so. Any other file is taken to train the tensors that it stores as
weights, and not the constants that its nodes spell out.
"""

import json

from onnx import ModelProto, TensorProto
from pydantic import TypeAdapter, ValidationError

from convlens.errors import SceneError

# By the name of an ONNX value. One that is left out is trained if it is worked out from one that is.
Trained = dict[str, bool]

_KEY = "convlens.trained"
_TRAINED: TypeAdapter[Trained] = TypeAdapter(Trained)
_INDEXES = (TensorProto.INT32, TensorProto.INT64)


def record_trained(model: ModelProto, trained: Trained) -> None:
    model.metadata_props.add(key=_KEY, value=json.dumps(trained))


def trained_in(model: ModelProto) -> Trained:
    stored = {
        each.name: bool(each.dims) and each.data_type not in _INDEXES for each in model.graph.initializer
    }
    recorded = next((each.value for each in model.metadata_props if each.key == _KEY), "{}")
    try:
        return stored | _TRAINED.validate_json(recorded)
    except ValidationError:
        raise SceneError("the model is damaged: its list of trained weights cannot be read") from None
