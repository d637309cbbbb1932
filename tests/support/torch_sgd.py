"""PyTorch's SGD on the same weights and examples. It runs in CONVLENS_TORCH_PYTHON, or in this Python."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def torch_training(build, parameters, examples, rate, *, single=False, threads=1):
    """`build` is the module's code. Gives the losses, the trained parameters and the seconds taken."""
    inputs, targets = map(np.array, zip(*examples, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "arrays.npz"
        np.savez(path, *parameters, inputs=inputs, targets=targets)
        python = os.environ.get("CONVLENS_TORCH_PYTHON", sys.executable)
        options = [path, build, str(rate), "float32" if single else "float64", str(threads)]
        subprocess.run([python, "-P", __file__, *options], check=True)
        with np.load(path) as result:
            trained = [result[f"arr_{index}"] for index in range(len(parameters))]
            return result["losses"], trained, float(result["seconds"])


def flat(parameters):
    """A training's parameters, in the order of PyTorch's."""
    return [values for own in parameters.values() for values in own.values()]


def examples_of(learner, steps):
    """Those that its first steps learn from."""
    here, found = learner.step, []
    for learner.step in range(steps):
        found.append(learner.example)
    learner.step = here
    return found


DIGIT_NETWORK = """nn.Sequential(
    nn.Conv2d(1, 8, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(8, 16, 5), nn.ReLU(), nn.MaxPool2d(2),
    nn.Flatten(), nn.Linear(256, 10))"""


def _train(path, build, rate, dtype, threads):
    import torch
    from torch import nn

    torch.set_num_threads(int(threads))
    given, dtype = np.load(path), getattr(torch, dtype)
    model = eval(build, {"nn": nn}).to(dtype).eval()
    for index, parameter in enumerate(model.parameters()):
        parameter.data = torch.tensor(given[f"arr_{index}"], dtype=dtype)
    inputs, targets = torch.tensor(given["inputs"], dtype=dtype), torch.tensor(given["targets"])
    is_map = targets.is_floating_point()
    loss_of = nn.MSELoss(reduction="sum") if is_map else nn.CrossEntropyLoss()
    optimiser, losses = torch.optim.SGD(model.parameters(), float(rate)), []
    model(inputs[:1]).sum().backward()  # The first call sets much up.
    start = time.perf_counter()
    for given_input, target in zip(inputs[:, None], targets[:, None], strict=True):
        optimiser.zero_grad()
        output = model(given_input)
        loss = loss_of(output, target.reshape(output.shape) if is_map else target)
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    seconds = time.perf_counter() - start
    np.savez(path, *(each.detach().numpy() for each in model.parameters()), losses=losses, seconds=seconds)


if __name__ == "__main__":
    _train(*sys.argv[1:])
