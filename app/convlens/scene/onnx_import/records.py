"""What convlens writes, as JSON, into the metadata of a model that it exports itself."""

import json
from collections.abc import Mapping
from typing import TypeVar

from onnx import ModelProto
from pydantic import TypeAdapter, ValidationError

from convlens.errors import SceneError

Record = TypeVar("Record")


def write_record(model: ModelProto, key: str, record: Mapping[str, object]) -> None:
    model.metadata_props.add(key=key, value=json.dumps(record))


def read_record(model: ModelProto, key: str, form: TypeAdapter[Record], what: str) -> Record:
    """Empty if the model has none. `what` names it in a refusal."""
    try:
        return form.validate_json(
            next((each.value for each in model.metadata_props if each.key == key), "{}")
        )
    except ValidationError:
        raise SceneError(f"the model is damaged: its {what} cannot be read") from None
