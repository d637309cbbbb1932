"""What an ONNX file says of the pictures that it takes (docs/MetadataProps.md in ONNX's repository)."""

from typing import Any

from onnx import ModelProto, TensorProto, ValueInfoProto

_ORDERS = {"rgb8": "rgb", "bgr8": "bgr"}
_RANGES = {
    "nominalrange_0_255": (0, 255),
    "nominalrange_16_235": (16, 235),
    "normalized_0_1": (0, 1),
    "normalized_1_1": (-1, 1),
}


def declared_preprocessing(model: ModelProto, given: ValueInfoProto) -> dict[str, Any] | None:
    """Fields of `Preprocess`: `range`, `order` or both. None if the file declares neither."""
    # The metadata describes whichever values are marked as images, which may be the outputs alone.
    marked = {each.name for each in (given, *model.graph.output) if each.type.denotation == "IMAGE"}
    entries = model.metadata_props if given.name in marked or not marked else ()
    said = {str(each.key).lower(): str(each.value).lower() for each in entries}
    fields: dict[str, Any] = {}
    if order := _ORDERS.get(said.get("image.bitmappixelformat", "")):
        fields["order"] = order
    if span := _RANGES.get(said.get("image.nominalpixelrange", "")):
        fields["range"] = span
    if given.type.tensor_type.elem_type == TensorProto.UINT8 and span != (16, 235):
        fields["range"] = (0, 255)
    return fields or None
