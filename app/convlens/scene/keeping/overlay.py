"""Parts a scene from its changes, so that a link can name a stored scene and carry the typed cells itself."""

from pydantic import TypeAdapter, ValidationError

from convlens.errors import SceneError
from convlens.scene.changes import Changes
from convlens.scene.schema import Scene

# By layer, with −1 for the input.
_OVERLAY = TypeAdapter(dict[int, Changes], config={"defer_build": True})


def split_changes(scene: Scene) -> tuple[Scene, bytes]:
    """The scene without its changes, and those as JSON, which is empty if there are none."""
    owners = enumerate((scene, *scene.layers), -1)
    overlay = {index: changes for index, owner in owners if (changes := getattr(owner, "changes", None))}
    if not overlay:
        return scene, b""
    return _with(scene, dict.fromkeys(overlay)), _OVERLAY.dump_json(overlay)


def join_changes(scene: Scene, text: bytes) -> Scene:
    damaged = SceneError("this link is damaged: its changes do not belong to its scene")
    try:
        overlay = _OVERLAY.validate_json(text)
    except ValidationError:
        raise damaged from None
    owners = {index for index, owner in enumerate((scene, *scene.layers), -1) if hasattr(owner, "changes")}
    if not overlay.keys() <= owners:
        raise damaged
    return _with(scene, dict(overlay))


def _with(scene: Scene, overlay: dict[int, Changes | None]) -> Scene:
    layers = [
        spec.model_copy(update={"changes": overlay[index]}) if index in overlay else spec
        for index, spec in enumerate(scene.layers)
    ]
    update = {"changes": overlay.get(-1, scene.changes)} | ({"layers": layers} if layers else {})
    return scene.model_copy(update=update)
