"""Checks every loss and every trained weight against PyTorch's SGD: python -m tests.checks.training

Needs a Python with torch: this one, or the one in CONVLENS_TORCH_PYTHON.
"""

import json

import numpy as np

from convlens.scene.examples import example
from convlens.scene.plan import Plan
from convlens.training.history import Training
from tests.support.scenes import run_of
from tests.support.torch_sgd import DIGIT_NETWORK, examples_of, flat, torch_training

MIXED = {
    "input": {"shape": [1, 4, 4]},
    "layers": [
        {"type": "conv_transpose", "filters": 4, "kernel": [2, 3], "stride": 2},
        {"type": "batch_norm"},
        {"type": "tanh"},
        {"type": "conv", "filters": 6, "kernel": 3, "groups": 2, "padding": 1, "padding_mode": "reflect"},
        {"type": "avg_pool", "kernel": 2},
        {"type": "flatten"},
        {"type": "dense", "units": 2},
    ],
    "rate": 0.05,
    "training": {"data": "lines"},
}
CASES = {
    "learn-kernel": (10, "nn.Conv2d(1, 1, (1, 2), bias=False)"),
    "learn-lines": (50, "nn.Sequential(nn.Conv2d(1, 2, 2, bias=False), nn.MaxPool2d(3), nn.Flatten())"),
    "learn-digits": (1000, DIGIT_NETWORK),
    "mixed": (
        200,
        """nn.Sequential(nn.ConvTranspose2d(1, 4, (2, 3), 2), nn.BatchNorm2d(4), nn.Tanh(),
        nn.Conv2d(4, 6, 3, groups=2, padding=1, padding_mode="reflect"), nn.AvgPool2d(2), nn.Flatten(),
        nn.Linear(96, 2))""",
    ),
}


def check(name, steps, build):
    network = run_of(MIXED if name == "mixed" else json.loads(example(name).to_json())).network
    training = Training(network, Plan.over(network.blueprint.training, steps=steps), stops=())
    trained, first = flat(training.at(steps).parameters), flat(training.checkpoints[0])
    losses, expected, _ = torch_training(build, first, examples_of(training.learner, steps), training.rate)
    pairs = zip([training.losses[:steps], *trained], [losses, *expected], strict=True)
    error = max(np.abs(ours - theirs).max() for ours, theirs in pairs)
    print(f"{name}: over {steps:,} steps, the largest difference is {error:.1e}")
    return error < 1e-9


if __name__ == "__main__":
    raise SystemExit(0 if all([check(name, *case) for name, case in CASES.items()]) else 1)  # noqa: C419
