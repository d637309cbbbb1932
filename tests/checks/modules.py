"""Opens live modules, and compares each layer with a forward hook and with ONNX Runtime.

    python -m tests.checks.modules pytorch
    python -m tests.checks.modules keras

Run it where convlens is installed beside torch and onnxscript, or beside Keras (and tf2onnx, unless
KERAS_BACKEND is torch).
"""

import io
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import convlens
from convlens.scene.keeping.store import Store
from convlens.scene.models import store_model
from tests.models.oracle import TOLERANCE, layer_errors

RNG = np.random.default_rng(0)


def same(ours, theirs, name):
    theirs = np.asarray(theirs)
    assert ours.squeeze().shape == theirs.squeeze().shape and (ours.ndim == 1) == (theirs.ndim == 1), name
    np.testing.assert_allclose(ours.squeeze(), theirs.squeeze(), rtol=1e-4, atol=1e-5, err_msg=name)


def agrees_with_runtime(content, signal, **order):
    with tempfile.TemporaryDirectory() as folder:
        store = Store(Path(folder))
        _, errors = layer_errors(store_model([("net.onnx", content)], store), store, signal, **order)
    assert max(errors.values()) < TOLERANCE, errors
    return f"{len(errors)} values equal to ONNX Runtime's"


def torch_modules():
    import torch
    from torch import nn
    from torch.nn import functional

    class Block(nn.Module):
        def __init__(self):
            super().__init__()
            self.conv1, self.conv2 = (nn.Conv2d(4, 4, 3, padding=1, bias=False) for _ in range(2))
            self.bn1, self.bn2, self.relu = nn.BatchNorm2d(4), nn.BatchNorm2d(4), nn.ReLU(inplace=True)

        def forward(self, x):
            out = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
            out += x
            return self.relu(out)

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem, self.block = nn.Conv2d(3, 4, 3, bias=False), Block()
            self.relu, self.pool = nn.LeakyReLU(0.1, inplace=True), nn.AdaptiveAvgPool2d(1)
            self.head = nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(4, 3), nn.LogSoftmax(1))

        def forward(self, x):
            self.kept = functional.relu(self.stem(x) + 1)
            x = functional.max_pool2d(self.block(self.block(self.kept)), 2)
            return self.head(self.pool(self.relu(x - 1))), x

    def signals():
        return nn.Sequential(
            *(nn.Conv1d(2, 4, 5, stride=2, padding=2), nn.BatchNorm1d(4), nn.ReLU(), nn.MaxPool1d(2)),
            *(nn.ConstantPad1d((4, 0), 0), nn.Conv1d(4, 6, 3, dilation=2), nn.AvgPool1d(2)),
            *(nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(6, 3)),
        )

    nested = nn.Sequential(nn.Identity(), nn.Sequential(nn.ZeroPad2d(1), nn.Conv2d(1, 2, 3), nn.SiLU()))
    torch.manual_seed(0)
    yield "a residual network", Net(), (3, 9, 8), (3, 9, 8)
    yield "float64, as a batch", Net().double(), (3, 9, 8), (1, 3, 9, 8)
    yield "nested, on a bare map", nested, (1, 5, 6), (5, 6)
    yield "a 1-D classifier", signals(), (2, 32), (2, 32)
    yield "a 1-D batch", signals(), (2, 32), (1, 2, 32)
    yield "a weight norm, on a vector", nn.Sequential(nn.utils.weight_norm(nn.Conv1d(1, 2, 3))), (1, 9), (9,)
    yield "dense layers", nn.Sequential(nn.Linear(5, 4), nn.BatchNorm1d(4), nn.Tanh()), (5,), (1, 5)
    yield "one layer", nn.Conv2d(2, 3, 2), (2, 4, 4), (2, 4, 4)


def check_training():
    """Only what PyTorch trains is trained."""
    import torch
    from torch import nn

    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("mean", torch.rand(1, 2, 1, 1))
            self.fixed, self.conv = nn.Conv2d(2, 4, 3).requires_grad_(False), nn.Conv2d(4, 4, 3, padding=1)
            self.bare = nn.Sequential(
                nn.BatchNorm2d(4, affine=False), nn.InstanceNorm2d(4), nn.GroupNorm(2, 4, affine=False)
            )
            self.norms = nn.Sequential(
                nn.BatchNorm2d(4), nn.Tanh(), nn.GroupNorm(2, 4), nn.InstanceNorm2d(4, affine=True)
            )
            self.head = nn.Sequential(nn.ZeroPad2d(1), nn.Tanh(), nn.Flatten(), nn.Linear(144, 3))

        def forward(self, x):
            x = self.fixed((x - self.mean) / 0.5)
            return self.head(2 * (x - self.norms(self.conv(x) + self.bare(x))))

    module, x, losses = Odd().eval(), torch.randn(1, 2, 6, 6), []
    trained = convlens.Scene(x[0], model=module, target=1).train(8, 0.002)
    optimiser = torch.optim.SGD(module.parameters(), 0.002)
    for _ in range(8):
        optimiser.zero_grad()
        (loss := nn.functional.cross_entropy(module(x), torch.tensor([1]))).backward()
        optimiser.step()
        losses.append(loss.item())
    same(trained.losses, losses, "losses")
    print(f"frozen layers: 8 losses equal, from {losses[0]:.3f} to {losses[-1]:.3f}")


def check_pytorch():
    import torch

    check_training()
    for title, module, shape, given in torch_modules():
        dtype = next(module.parameters()).dtype
        module(torch.randn(4, *shape, dtype=dtype))  # Batch norm learns something.
        x = torch.randn(1, *shape, dtype=dtype)
        state, random = (
            {name: each.clone() for name, each in module.state_dict().items()},
            torch.get_rng_state(),
        )
        scene = convlens.Scene(x.reshape(given), model=module)
        assert all(each.training and not each._forward_hooks for each in module.modules())
        assert all(torch.equal(each, state[name]) for name, each in module.state_dict().items())
        assert torch.equal(random, torch.get_rng_state())
        calls = {}
        for name, part in list(module.named_modules())[1:]:
            kept = calls[name] = []
            part.register_forward_hook(lambda _, __, out, kept=kept: kept.append(out[0].clone()))
        with torch.no_grad():
            final = module.eval()(x)
        same(scene.output(), (final[0] if isinstance(final, tuple) else final)[0], title)
        for name, outputs in calls.items():
            for count, output in enumerate(outputs, 1):
                same(scene.output(name if count == 1 else f"{name}_{count}"), output, name)
        assert "<iframe" in scene._repr_html_()
        print(f"{title}: {sum(map(len, calls.values()))} hooks equal; {' '.join(scene.names)}")
    module = next(each for title, each, *_ in torch_modules() if title == "a 1-D classifier").eval()
    signal = RNG.normal(size=(2, 1, 32)).astype(np.float32)
    batch, traced = (torch.tensor(signal[None, :, 0]),), io.BytesIO()
    torch.onnx.export(module, batch, traced, dynamo=False)
    print("1-D, the tracing exporter:", agrees_with_runtime(traced.getvalue(), signal))
    program = torch.onnx.export(module, batch, dynamo=True, verbose=False)
    print("1-D, the default exporter:", agrees_with_runtime(program.model_proto.SerializeToString(), signal))
    check_students_code()


def check_students_code():
    import torch
    from torch.nn import functional

    def conv(x, weights, bias, stride, padding):
        tensors = (torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in (x, weights, bias))
        return functional.conv2d(*tensors, stride, padding)

    def backward(x, weights, gradient, stride, padding):
        tensors = [torch.tensor(each, requires_grad=True) for each in (x, weights, np.zeros(len(weights)))]
        return torch.autograd.grad(
            functional.conv2d(*tensors, stride, padding), tensors, torch.tensor(gradient)
        )

    def pool(function):
        return lambda x, kernel, stride, padding: function(torch.tensor(x), kernel, stride, padding)

    for report in (
        convlens.check(conv),
        convlens.check_backward(backward),
        convlens.check_pool(pool(functional.max_pool2d)),
        convlens.check_pool(pool(functional.avg_pool2d), "average"),
    ):
        assert report.ok, report
        print(report)
    assert "torch.from_numpy" in repr(convlens.check(functional.conv2d))


def keras_models():
    import keras
    from keras import layers

    given = keras.Input((9, 8, 3))
    stem = layers.Conv2D(4, 3, activation="relu", name="stem")(given)
    x = layers.BatchNormalization(name="norm")(layers.Conv2D(4, 3, padding="same", name="conv")(stem))
    x = layers.GlobalAveragePooling2D(name="mean")(layers.Add(name="skip")([x, stem]))
    yield "functional", keras.Model(given, layers.Dense(3, name="head")(layers.Dropout(0.5, name="drop")(x)))
    for channels in (1, 3):
        stack = [
            keras.Input((20, channels)),
            layers.Conv1D(4, 3, activation="relu", padding="causal", dilation_rate=2),
            *(layers.BatchNormalization(), layers.MaxPooling1D(2), layers.Conv1D(5, 3, padding="same")),
            layers.GlobalAveragePooling1D() if channels == 1 else layers.Flatten(),
            layers.Dense(3, activation="softmax"),
        ]
        yield f"Conv1D on {channels} channels", keras.Sequential(stack)


def check_keras():
    import keras

    for title, model in keras_models():
        model.set_weights(
            [RNG.uniform(0.1, 1, each.shape) if each.ndim == 1 else each for each in model.get_weights()]
        )
        x = RNG.normal(size=(1, *model.inputs[0].shape[1:])).astype(np.float32)
        scene = convlens.Scene(x[0], model=model)
        layers = [each for each in model.layers if not isinstance(each, keras.layers.InputLayer)]
        outputs = keras.Model(model.inputs[0], [each.output for each in layers]).predict(x, verbose=0)
        for layer, output in zip(layers, outputs, strict=True):
            same(scene.output(layer.name), np.moveaxis(output[0], -1, 0), layer.name)
        print(f"{title}: {len(layers)} layers equal; {' '.join(scene.names)}")
        with tempfile.TemporaryDirectory() as folder:
            model(x)
            model.export(f"{folder}/net.onnx", format="onnx", verbose=False)
            content = Path(folder, "net.onnx").read_bytes()
        print("  its own export:", agrees_with_runtime(content, scene.output("input"), channels_last=True))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"pytorch": check_pytorch, "keras": check_keras}[sys.argv[1]]()
