"""Layer names as the model's author wrote them, dug out of what each exporter leaves."""

import re

from onnx import NodeProto

_LONGEST = 80
_WEIGHTED = ("Conv", "ConvTranspose", "Gemm", "MatMul")
_SCOPES = "pkg.torch.onnx.name_scopes"
# Exporters' counters, such as Conv_12, node_conv2d_3 or onnx::Conv_193.
_COUNTER = re.compile(r"(node_.*|.*::.*|n?\d+|[A-Z][A-Za-z]+_+\d+|.*__\d+)")


def readable_name(node: NodeProto) -> str:
    """A name such as layer1.0.conv1, or "" when the file holds none."""
    scope, weights = _from_scopes(node), _from_weights(node)
    # A convolution that took in its batch norm is listed under that, but its weights keep its name.
    name = (scope and (weights or scope)) or _from_path(str(node.name)) or weights
    return "".join(filter(str.isprintable, name[-_LONGEST:])).strip()


def _from_scopes(node: NodeProto) -> str:
    """PyTorch's current exporter lists the modules that a node is in, then the node itself."""
    listed = next((str(each.value) for each in node.metadata_props if each.key == _SCOPES), "")
    scopes: list[str] = re.findall(r"'([^']*)'", listed)
    return scopes[-2] if len(scopes) > 1 else ""


def _from_path(path: str) -> str:
    parts = path[-4 * _LONGEST :].split(";")[0].split("/")
    if len(parts) == 1:
        return "" if _COUNTER.fullmatch(parts[0]) else parts[0]
    if parts[0]:
        # Keras writes model/layer/operation.
        parts = [part for part in parts[:-1] if part != "StatefulPartitionedCall"]
        return parts[1] if len(parts) > 1 else ""
    # PyTorch's older exporter writes /layer1/layer1.0/conv1/Conv: numbered children repeat their parent.
    modules = parts[1:-1]
    return ".".join(
        part
        for part, child in zip(modules, [*modules[1:], ""], strict=False)
        if not child.startswith(f"{part}.")
    )


def _from_weights(node: NodeProto) -> str:
    weights = str(node.input[1]) if node.op_type in _WEIGHTED else ""
    if weights.endswith(".weight"):
        return weights.removesuffix(".weight")
    return _from_path(weights) if "/" in weights else ""
