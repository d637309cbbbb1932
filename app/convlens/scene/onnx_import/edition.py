"""Which rules a stored model is read by.

Links hold layer indexes, so a stored model must keep its layers. An upload that the second edition reads
differently is therefore stamped, which gives it an id of its own. Any other keeps its bytes and its id.

The second edition runs only the first output, and makes one layer of a batch norm and its rescaling,
and of each formula in idioms.py. What its file declares of its pictures holds for a scene that does not say.
"""

from onnx import GraphProto, ModelProto, StringStringEntryProto

from convlens.scene.onnx_import.declared import declared_preprocessing
from convlens.scene.onnx_import.idioms import fused

_STAMP = StringStringEntryProto(key="convlens.edition", value="2")


def is_second_edition(model: ModelProto) -> bool:
    return _STAMP in model.metadata_props


def stamp_for(model: ModelProto) -> bytes:
    """What to append to an upload. Protobuf merges messages that follow one another."""
    graph = model.graph
    differs = len(graph.output) > 1 or rescales_batch_norms(graph) or fused(graph.node, graph.initializer)
    declares = any(declared_preprocessing(model, given) for given in graph.input[:1])
    if is_second_edition(model) or not (differs or declares):
        return b""
    return ModelProto(metadata_props=[_STAMP]).SerializeToString()


def rescales_batch_norms(graph: GraphProto) -> bool:
    """Caffe's batch norm is followed by a scale layer, which ONNX writes as Mul and Add."""
    constants, norms = {each.name for each in graph.initializer}, set[str]()
    for node in graph.node:
        variables = [name for name in node.input if name and name not in constants]
        if not variables:
            constants.update(node.output)
        elif node.op_type == "BatchNormalization":
            norms.update(node.output)
        elif node.op_type in ("Add", "Sub", "Mul", "Div") and len(variables) == 1 and variables[0] in norms:
            return True
    return False
