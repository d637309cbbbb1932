"""The bundled photos, and the names of ImageNet's classes."""

from functools import cache

from convlens.scene.examples import DATA

# Each is 224×224, and a scene names it as {"image": NAME}. The words describe it for those who cannot see it.
PHOTOS = {
    "parrot": "A parrot",
    "dog": "A dog",
    "espresso": "A cup of coffee",
    "balloon": "A hot-air balloon",
    "goldfish": "A goldfish",
    "tabby": "A cat",
    "chameleon": "A chameleon",
    "shuttle": "A space shuttle",
}
IMAGENET_CLASSES = 1000


@cache
def imagenet_names() -> tuple[str, ...]:
    return tuple((DATA / "models" / "imagenet.txt").read_text("utf-8").splitlines())
