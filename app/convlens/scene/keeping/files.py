"""A scene as a file that opens on any server."""

import base64
import json

from convlens.scene.examples import DATA
from convlens.scene.keeping.store import Store
from convlens.scene.schema import EMBEDDED, ImageInput, Landing, Scene


def stored_picture(scene: Scene) -> str | None:
    """The id of the scene's picture, if it is neither bundled nor carried in the scene."""
    if not isinstance(scene.input, ImageInput) or (image := scene.input.image).startswith(EMBEDDED):
        return None
    return None if (DATA / "images" / f"{image}.png").is_file() else image


def scene_file(scene: Scene, store: Store, landing: Landing | None = None) -> bytes:
    """JSON with its format version, a line for each field and layer, and any stored picture inside it."""
    fields = {"version": scene.version} | json.loads(scene.to_json())
    if picture := stored_picture(scene):
        fields["input"]["image"] = EMBEDDED + base64.b64encode(store.get("image", picture)).decode()
    if landing:
        fields["landing"] = landing.model_dump(exclude_none=True)
    lines = (
        f'  "{name}": {_layers(value) if name == "layers" else _line(value)}'
        for name, value in fields.items()
    )
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _layers(layers: list[dict[str, object]]) -> str:
    return "[" + ",".join(f"\n    {_line({'type': layer['type']} | layer)}" for layer in layers) + "\n  ]"


def _line(value: object) -> str:
    # Without spaces, so that a scene which a server took is not too large for it as a file.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
