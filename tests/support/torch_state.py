"""Hands ResNet-18 to a Python that has torchvision, through one .npz file."""

# The file is the script's argument, and its "x" is the input.
LOAD_RESNET = """
import sys, numpy as np, torch, torchvision
given = {name: torch.tensor(each) for name, each in np.load(sys.argv[1]).items()}
x = given.pop("x")
net = torchvision.models.resnet18().eval().to(x.dtype)
missing = net.load_state_dict(given, strict=False)
assert not missing.missing_keys and not missing.unexpected_keys, missing
"""


def state_of(network):
    state = {}
    for layer in network.layers:
        for name, each in layer.learnable.items():
            state[f"{layer.name}.{name.replace('weights', 'weight')}"] = each
        if layer.type == "batch_norm":
            mean, variance, *_ = layer.statistics()
            state |= {f"{layer.name}.running_mean": mean, f"{layer.name}.running_var": variance}
    return state
