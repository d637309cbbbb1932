"""Exports a torch.nn.Module as it is in eval mode."""

import io
import warnings
from collections import Counter
from contextlib import redirect_stdout
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from convlens.errors import SceneError
from convlens.library.frameworks.tapped import with_module_names
from convlens.scene.onnx_import.names import readable_name
from convlens.scene.onnx_import.trained import record_trained
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

# The dimensions of the batch that a kind of layer reads.
_RANKS = {
    2: (nn.Linear,),
    3: (nn.Conv1d, nn.ConvTranspose1d, nn.MaxPool1d, nn.AvgPool1d, nn.AdaptiveAvgPool1d),
    4: (nn.Conv2d, nn.ConvTranspose2d, nn.MaxPool2d, nn.AvgPool2d, nn.AdaptiveAvgPool2d),
}
_OPSET = 19


def channels_of(module: nn.Module) -> int | None:
    return next((each.in_channels for each in module.modules() if isinstance(each, nn.Conv2d)), None)


def export(module: nn.Module, values: Array) -> bytes:
    # A lazy layer draws its weights when it first runs, which must not move the caller's random numbers.
    with torch.random.fork_rng(devices=[]), torch.no_grad(), warnings.catch_warnings():
        # Tracing warns of what would differ at another input size, and the model is kept for this one.
        warnings.simplefilter("ignore")
        copy = _copied(module)
        batch = _batch(copy, values)
        names, file = _tap(copy), io.BytesIO()
        try:
            # The tracing exporter keeps batch norm, and takes a fortieth of the time of the default one.
            # When it fails, it prints its whole graph.
            with redirect_stdout(io.StringIO()):
                torch.onnx.export(
                    copy, (batch,), file, dynamo=False, do_constant_folding=False, opset_version=_OPSET
                )
        except RuntimeError as error:
            raise SceneError(f"PyTorch cannot export this module: {_first_line(error)}") from error
    model = onnx.load_from_string(file.getvalue())
    tensors = (*copy.named_parameters(remove_duplicate=False), *copy.named_buffers(remove_duplicate=False))
    record_trained(model, {name: each.requires_grad for name, each in tensors})
    for node in model.graph.node:
        # A function that a module calls is named after both, as in block.relu.
        scope = readable_name(node)
        node.name = f"{scope}.{node.op_type.lower()}" if scope else node.name
    return with_module_names(model, names)


def _copied(module: nn.Module) -> nn.Module:
    if isinstance(module, torch.jit.ScriptModule):
        raise SceneError(
            "a TorchScript module hides its layers' outputs; give the module that it was made from"
        )
    # deepcopy refuses a tensor that was computed, such as a weight norm's weight or a kept activation.
    held = (
        each for part in module.modules() for each in vars(part).values() if isinstance(each, torch.Tensor)
    )
    try:
        copy = deepcopy(module, {id(each): each.detach().clone() for each in held})
    except (TypeError, RuntimeError) as error:
        raise SceneError(
            f"this module cannot be copied ({_first_line(error)}); export it with torch.onnx.export, "
            "and give the file"
        ) from error
    return copy.cpu().eval() if _is_double(copy) else copy.cpu().float().eval()


def _is_double(module: nn.Module) -> bool:
    return any(each.dtype == torch.float64 for each in module.parameters())


def _batch(module: nn.Module, values: Array) -> Any:
    """The values as a batch of one, in the first of the shapes that they can mean that the module takes."""
    ranks = (rank for part in module.modules() for rank, kinds in _RANKS.items() if isinstance(part, kinds))
    likeliest, failures = next(ranks, None), []
    for shape in sorted(_readings(values.shape), key=lambda each: len(each) != likeliest):
        batch = torch.tensor(values.reshape(shape).astype(np.float64 if _is_double(module) else np.float32))
        try:
            module(batch.clone())
        except Exception as error:
            failures.append((shape, error))
        else:
            return batch
    shape, cause = failures[0]
    raise SceneError(f"the module fails on a batch of {dims(shape)}: {_first_line(cause)}") from cause


def _readings(shape: Shape) -> list[Shape]:
    """A picture, a signal or a vector, each with or without its batch and its one channel."""
    if len(shape) == 3:
        return [(1, *shape), *((1, *shape[:at], *shape[at + 1 :]) for at in (0, 1) if shape[at] == 1)]
    if len(shape) == 2:
        return [(1, 1, *shape), (1, *shape), *([shape] if shape[0] == 1 else [])]
    return [(1, *shape), (1, 1, *shape)]


def _tap(module: nn.Module) -> list[str]:
    """Make the module return its modules' outputs after its own. Their names fill the list as it runs."""
    names: list[str] = []
    outputs: list[Any] = []
    calls: Counter[str] = Counter()

    def keep(name: str, _module: nn.Module, _inputs: Any, output: Any) -> None:
        if isinstance(output, torch.Tensor):
            calls[name] += 1
            names.append(name if calls[name] == 1 else f"{name}_{calls[name]}")
            # A later in-place step would change the output itself.
            outputs.append(output.clone())

    for name, part in module.named_modules():
        if name:
            part.register_forward_hook(partial(keep, name))
    module.register_forward_hook(lambda _module, _inputs, output: (output, *outputs))
    return names


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
