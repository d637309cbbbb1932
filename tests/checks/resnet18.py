"""Checks ResNet-18, with its trained weights and both of PyTorch's exporters, on a real photo.

    pip install torch torchvision timm onnxscript scikit-image
    python -m tests.checks.resnet18

The weights come from the Hugging Face hub. PyTorch gets the photo through torchvision's own transforms.
"""

import io
import tempfile
from pathlib import Path

import timm
import torch
from PIL import Image
from skimage.data import chelsea
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, ImageNetInfo
from torchvision import transforms

from convlens.scene.keeping.store import Store
from convlens.scene.models import store_model
from tests.models.oracle import TOLERANCE, layer_errors, run_model


def check(model, photo, folder, *, dynamo):
    prepare = [
        transforms.CenterCrop(min(photo.size)),
        transforms.Resize(224, transforms.InterpolationMode.BICUBIC),
        transforms.ToTensor(),
        transforms.Normalize(IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
    ]
    image = transforms.Compose(prepare)(photo)[None]
    expected = model(image)[0].topk(5).indices.tolist()
    torch.onnx.export(model, (image,), folder / "resnet18.onnx", dynamo=dynamo, verbose=False)
    store, file = Store(folder / "store"), io.BytesIO()
    identity = store_model([(path.name, path.read_bytes()) for path in folder.glob("resnet18.*")], store)
    photo.save(file, "PNG")
    run = run_model(
        identity, store, input={"image": store.put("image", file.getvalue())}, preprocess="imagenet"
    )
    found = (-run.outputs[-1]).argsort()[:5].tolist()
    worst = max(layer_errors(identity, store, run.input)[1].values())
    print(f"{'Current' if dynamo else 'Older'} exporter: the worst layer is off by {worst:.1e}")
    for name, top in (("convlens", found), ("PyTorch", expected)):
        print(f"  {name}:", ", ".join(ImageNetInfo().index_to_description(at).split(",")[0] for at in top))
    return found == expected and worst <= TOLERANCE


def main():
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    # An even margin on each side, so that both crops take the same pixels.
    photo = Image.fromarray(chelsea()[:, :450])
    for dynamo in (True, False):
        with tempfile.TemporaryDirectory() as folder:
            if not check(model, photo, Path(folder), dynamo=dynamo):
                raise SystemExit("convlens disagrees")


if __name__ == "__main__":
    main()
