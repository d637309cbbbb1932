"""The pictures that can stand in place of a layer's own view, by name."""

from convlens.errors import SceneError
from convlens.picture.diagrams import DIAGRAMS
from convlens.picture.view import View
from convlens.picture.wiring import WiringView

_PICTURES: dict[str, type[View]] = {**DIAGRAMS, "wiring": WiringView}


def picture_called(name: str) -> type[View]:
    if name not in _PICTURES:
        raise SceneError(f"there is no such picture; the pictures are {', '.join(_PICTURES)}")
    return _PICTURES[name]


def name_of(view: View) -> str | None:
    """None for a layer's own view."""
    return next((name for name, kind in _PICTURES.items() if type(view) is kind), None)
