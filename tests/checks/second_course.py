"""The networks of a second course, as the real exporters write them, against ONNX Runtime at every layer.

python -m tests.checks.second_course [FOLDER]

Needs torch, onnxscript, Keras, TensorFlow and tf2onnx. With a FOLDER it only writes the exports there, which
is how those in tests/cases/exports were made. tf2onnx spells a layer norm differently from run to run, so
the two files named *_norm there keep spellings that it gave for a convolution and a LayerNormalization.
"""

import sys
import tempfile
from pathlib import Path

import onnx
import torch
import torch.nn.functional as F
from torch import nn


def double_conv(given, made):
    return nn.Sequential(nn.Conv2d(given, made, 3, padding=1, bias=False), nn.BatchNorm2d(made), nn.ReLU())


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.down, self.bottom = double_conv(3, 2), double_conv(2, 3), double_conv(3, 3)
        self.up1, self.up2, self.head = double_conv(6, 2), double_conv(4, 2), nn.Conv2d(2, 2, 1)

    def forward(self, x):
        first = self.first(x)
        down = self.down(F.max_pool2d(first, 2))
        x = self.bottom(F.max_pool2d(down, 2))
        for up, skip, corners in ((self.up1, down, True), (self.up2, first, False)):
            x = F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=corners)
            x = up(torch.cat([skip, x], 1))
        return self.head(x)


def alexnet():
    return nn.Sequential(
        *(nn.Conv2d(3, 6, 3, 2, 1), nn.ReLU(), nn.LocalResponseNorm(5, 0.3, 0.75, 2), nn.MaxPool2d(3, 2)),
        *(nn.Conv2d(6, 4, 3, padding=1, groups=2), nn.ReLU(), nn.LocalResponseNorm(2, 0.5)),
        *(nn.Flatten(), nn.Dropout(), nn.Linear(4 * 2 * 3, 5)),
    )


def shuffled(x, groups):
    batch, channels, rows, columns = x.size()
    x = x.view(batch, groups, channels // groups, rows, columns).transpose(1, 2).contiguous()
    return x.view(batch, channels, rows, columns)


class ShuffleUnits(nn.Module):
    """A unit of the first ShuffleNet, and one of the second, which splits its channels."""

    def __init__(self):
        super().__init__()
        self.stem, self.squeeze = nn.Conv2d(3, 6, 1), nn.Conv2d(6, 6, 1, groups=3)
        self.depthwise = nn.Conv2d(6, 6, 3, padding=1, groups=6)
        self.branch, self.fc = double_conv(3, 3), nn.Linear(6, 4)

    def forward(self, x):
        x = self.stem(x)
        x = F.relu(x + self.depthwise(shuffled(F.relu(self.squeeze(x)), 3)))
        kept, changed = x.chunk(2, dim=1)
        return self.fc(shuffled(torch.cat([kept, self.branch(changed)], 1), 2).mean([2, 3]))


class ConvNeXt(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.dwconv = nn.Conv2d(3, 4, 2, 2), nn.Conv2d(4, 4, 3, padding=1, groups=4)
        self.norm, self.last_norm = nn.LayerNorm(4, 1e-6), nn.LayerNorm(4, 1e-6)
        self.pwconv1, self.act, self.pwconv2 = nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 4)
        self.gamma, self.head = nn.Parameter(torch.ones(4)), nn.Linear(4, 3)

    def forward(self, x):
        x = self.stem(x)
        y = self.pwconv2(self.act(self.pwconv1(self.norm(self.dwconv(x).permute(0, 2, 3, 1)))))
        x = x + (self.gamma * y).permute(0, 3, 1, 2)
        return self.head(self.last_norm(x.mean([-2, -1])))


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 8, 3, padding=1, padding_mode="circular"), nn.GroupNorm(2, 8), nn.PReLU(8)),
            *(nn.PixelShuffle(2), nn.ELU(0.7), nn.PixelUnshuffle(2), nn.GELU("tanh")),
            *(
                nn.InstanceNorm2d(8, affine=True),
                nn.Upsample(scale_factor=2),
                nn.GroupNorm(1, 8, affine=False),
            ),
            *(nn.Conv2d(8, 2, 3, 8), nn.LayerNorm([2, 3, 4], elementwise_affine=False)),
        )

    def forward(self, x):
        return self.layers(x).mean(3).mean(2)


class SpeltOut(nn.Module):
    """Before opset 17 these have no operator, and ConvNeXt's authors wrote their layer norm by hand."""

    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(3, 4, 1), nn.LayerNorm(4)
        self.scale, self.shift = nn.Parameter(torch.ones(4, 1, 1)), nn.Parameter(torch.zeros(4, 1, 1))

    def forward(self, x):
        x = F.gelu(F.gelu(self.conv(x)), approximate="tanh")
        x = self.norm(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        mean = x.mean(1, keepdim=True)
        x = (x - mean) / torch.sqrt((x - mean).pow(2).mean(1, keepdim=True) + 1e-6)
        return F.pixel_shuffle(F.pad(self.scale * x + self.shift, (1, 2, 0, 1), mode="circular"), 2)


class Chomp(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.size = size

    def forward(self, x):
        return x[:, :, : -self.size].contiguous()


class TCN(nn.Module):
    """Each convolution pads both ends, and the outputs that would read the future are cut off."""

    def __init__(self):
        super().__init__()
        convs = (nn.Conv1d(3, 3, 3, padding=2 * gap, dilation=gap) for gap in (1, 2))
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.utils.parametrizations.weight_norm(each), Chomp(*each.padding), nn.ReLU())
            for each in convs
        )
        self.head = nn.Linear(3, 2)

    def forward(self, x):
        for block in self.blocks:
            x = F.relu(block(x) + x)
        return self.head(x[:, :, -1])


class SignalUNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.bottom = nn.Conv1d(3, 2, 3, padding=1), nn.Conv1d(2, 2, 3, padding=1)
        self.nearest, self.linear = nn.Upsample(scale_factor=2), nn.Upsample(scale_factor=2, mode="linear")
        self.head = nn.Conv1d(4, 1, 1)

    def forward(self, x):
        first = self.first(x)
        x = self.linear(self.nearest(self.bottom(F.max_pool1d(first, 4))))
        return F.interpolate(self.head(torch.cat([first, x], 1)), 23, mode="linear", align_corners=True)


def convnext(layers):
    return [
        *(layers.Conv2D(4, 3), layers.LayerNormalization(), layers.Dense(6, activation="gelu")),
        *(layers.Dense(4), layers.Cropping2D(((1, 0), (2, 1))), layers.GlobalAveragePooling2D()),
        *(layers.LayerNormalization(), layers.Dense(3, activation="gelu")),
    ]


def signal_autoencoder(layers):
    return [
        *(layers.Conv1D(4, 3, padding="causal"), layers.MaxPooling1D(), layers.UpSampling1D()),
        *(layers.LayerNormalization(), layers.Dense(2), layers.Cropping1D((0, 2))),
    ]


def autoencoder(layers):
    return [
        *(layers.Conv2D(3, 3, padding="same", activation="relu"), layers.MaxPooling2D()),
        *(layers.Conv2D(2, 3, padding="same", activation="relu"), layers.MaxPooling2D()),
        *(layers.UpSampling2D(), layers.Conv2D(3, 3, padding="same", activation="relu")),
        *(
            layers.UpSampling2D(interpolation="bilinear"),
            layers.Conv2D(3, 3, padding="same", activation="sigmoid"),
        ),
    ]


def assorted(layers):
    return [
        *(layers.Conv2D(4, 3, activation="elu"), layers.Conv2D(4, 1), layers.PReLU(shared_axes=[1, 2])),
        layers.Conv2DTranspose(2, 3, strides=2, padding="same"),
    ]


SHAPE = (1, 3, 12, 16)
MODULES = {
    "unet": UNet,
    "alexnet": alexnet,
    "shufflenet": ShuffleUnits,
    "convnext": ConvNeXt,
    "assorted": Assorted,
    "signal_tcn": TCN,
    "signal_unet": SignalUNet,
}
KERAS = {
    "autoencoder": autoencoder,
    "assorted": assorted,
    "convnext": convnext,
    "signal_autoencoder": signal_autoencoder,
}


def shape_for(path):
    return (*SHAPE[:2], SHAPE[3]) if path.stem.startswith("signal") else SHAPE


def export_module(make, path, dtype=torch.float32, **options):
    torch.manual_seed(0)
    module = make().eval()
    for each in module.parameters():
        each.data += 0.3 * torch.randn_like(each)
    torch.onnx.export(
        module.to(dtype),
        (torch.rand(shape_for(path), dtype=dtype),),
        path,
        external_data=False,
        verbose=False,
        **options,
    )


def export_keras(make, path):
    import keras

    keras.utils.set_random_seed(0)
    given = keras.random.uniform((1, *shape_for(path)[2:], SHAPE[1]))
    model = keras.Sequential([keras.Input(given.shape[1:]), *make(keras.layers)])
    for each in model.weights:
        each.assign_add(0.3 * keras.random.normal(each.shape))
    model(given)
    model.export(str(path), format="onnx", verbose=False)


def export(folder):
    for exporter in ("script", "dynamo"):
        for name, make in MODULES.items():
            export_module(make, folder / f"{name}-{exporter}.onnx", dynamo=exporter == "dynamo")
    export_module(SpeltOut, folder / "spelt-script.onnx", dynamo=False, opset_version=11)
    export_module(ConvNeXt, folder / "convnext-half.onnx", torch.float16, dynamo=False)
    for name, make in KERAS.items():
        export_keras(make, folder / f"{name}-keras.onnx")
    for path in folder.glob("*.onnx"):
        # Stack traces are large, and hold this machine's paths.
        model = onnx.load(path)
        for node in model.graph.node:
            kept = [each for each in node.metadata_props if each.key.endswith("name_scopes")]
            node.ClearField("metadata_props")
            node.metadata_props.extend(kept)
        model.graph.ClearField("value_info")
        model.graph.ClearField("metadata_props")
        onnx.save(model, path)


def main(folder=None):
    if folder:
        return export(Path(folder))
    from convlens.scene.keeping.store import Store
    from tests.models.exports import disagreement

    with tempfile.TemporaryDirectory() as scratch:
        export(Path(scratch))
        found = {
            path.stem: disagreement(path, Store(Path(scratch, "data")))
            for path in sorted(Path(scratch).glob("*.onnx"))
        }
    for name, fault in found.items():
        print(f"{name}: {fault or 'whole, and equal to ONNX Runtime at every layer'}")
    return any(found.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
