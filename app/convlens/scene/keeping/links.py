"""The token that stands for a scene in an address.

`1.<deflated JSON, base64url>` carries the scene, `1h.<id>` names one in the store,
`1h.<id>.<deflated JSON, base64url>` lays typed cells over that one, and a bare name is an example's.
"""

import base64
import zlib

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.examples import example
from convlens.scene.keeping.overlay import join_changes, split_changes
from convlens.scene.keeping.store import Kind, Store, is_identity
from convlens.scene.schema import ImageInput, Scene, read_scene

# Leaves room for the host and the cursor in a link of about 1,500 characters.
LONGEST_TOKEN = 1400
_LONGEST_CHANGES = LONGEST_TOKEN - 40


def scene_token(scene: Scene, store: Store) -> str:
    text = scene.to_json()
    packed = zlib.compress(text)
    if len(token := "1." + _spelt(packed)) <= LONGEST_TOKEN and len(text) <= LIMITS.link_bytes:
        return token
    # Typed cells travel in the link, so that typing into a large matrix stores it only once.
    bare, changes = split_changes(scene)
    if tail := _changes_tail(changes):
        return f"1h.{store.put('scene', zlib.compress(bare.to_json()))}.{tail}"
    return "1h." + store.put("scene", packed)


def token_with_changes(stored: str, scene: Scene) -> str | None:
    """For a scene that differs from a stored token's in its changes alone. None if no link holds them."""
    tail = _changes_tail(split_changes(scene)[1])
    return tail and f"1h.{stored.split('.')[1]}.{tail}"


def carried_token(scene: Scene) -> str:
    """A token that carries its scene, however long that makes it, and so writes nothing."""
    return "1." + _spelt(zlib.compress(scene.to_json()))


def is_stored(token: str) -> bool:
    """True if the token opens only on the server that made it."""
    return token.startswith("1h.")


def stored_files(token: str, scene: Scene) -> list[tuple[Kind, str]]:
    """What a link needs from the data folder."""
    named: dict[Kind, str | None] = {
        "scene": token.split(".")[1] if is_stored(token) else None,
        "model": scene.model,
        "image": scene.input.image if isinstance(scene.input, ImageInput) else None,
    }
    return [(kind, name) for kind, name in named.items() if name and is_identity(name)]


def open_token(token: str, store: Store) -> Scene:
    form, dot, payload = token.partition(".")
    if not dot:
        return example(token)
    if form == "1h":
        identity, dot, tail = payload.partition(".")
        scene = read_scene(_fetch(identity, store))
        # The link's changes replace any that were stored with the scene.
        return join_changes(split_changes(scene)[0], _unpack(tail)) if dot else scene
    if form != "1":
        raise SceneError("this link is damaged, or was made by a newer release of convlens")
    return read_scene(_unpack(payload))


def _changes_tail(changes: bytes) -> str | None:
    tail = _spelt(zlib.compress(changes))
    return tail if changes and len(tail) <= _LONGEST_CHANGES else None


def _spelt(packed: bytes) -> str:
    return base64.urlsafe_b64encode(packed).decode().rstrip("=")


def _fetch(identity: str, store: Store) -> bytes:
    try:
        return zlib.decompress(store.get("scene", identity))
    except zlib.error:
        raise SceneError(f"this server's copy of scene {identity} is damaged") from None


def _unpack(payload: str) -> bytes:
    damaged = SceneError("this link is damaged: part of it was cut off or changed when it was copied")
    inflater = zlib.decompressobj()
    try:
        text = inflater.decompress(base64.urlsafe_b64decode(payload + "=="), LIMITS.link_bytes + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    LIMITS.require("link_bytes", len(text), "this link expands to at least {} bytes")
    if not inflater.eof:
        raise damaged
    return text
