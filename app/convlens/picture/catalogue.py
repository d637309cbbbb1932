"""Every picture. One that is listed here works in links, lessons, projector mode and exports."""

from convlens.discovery import class_for_each_type
from convlens.engine.cursor import STEPS, Cursor
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture import views
from convlens.picture.diagrams.counts import CountsDiagram
from convlens.picture.diagrams.maps import MapsDiagram
from convlens.picture.diagrams.sharing import SharingDiagram
from convlens.picture.diagrams.size import SizeDiagram
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.training.diagram import TRAINING, TrainingDiagram
from convlens.picture.view import View
from convlens.picture.views.given import InputView
from convlens.picture.wiring.field import GrowingField, WiringView

LAYER_VIEWS: dict[str, type[View]] = class_for_each_type(views)
_DIAGRAMS: dict[str, type[View]] = {
    "maps": MapsDiagram,
    "size": SizeDiagram,
    "counts": CountsDiagram,
    "sharing": SharingDiagram,
    "field": GrowingField,
    "wiring": WiringView,
    TRAINING: TrainingDiagram,
}
PICTURES = (STEPS, *_DIAGRAMS)


def view_of(run: Run, cursor: Cursor, space: Space = WALL) -> View:
    if cursor.picture not in PICTURES:
        raise SceneError(f"there is no such picture; the pictures are {', '.join(PICTURES)}")
    steps = InputView if cursor.layer == INPUT else LAYER_VIEWS[run.network.layers[cursor.layer].type]
    return _DIAGRAMS.get(cursor.picture, steps)(run, cursor, space)
