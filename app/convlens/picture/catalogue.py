"""Every picture. One that is listed here works in links, lessons, projector mode and exports."""

from collections.abc import Callable

from convlens.discovery import class_for_each_type
from convlens.engine.cursor import GRAD_CAM, LOSS, STEPS, UPDATE, Cursor
from convlens.engine.evidence import OCCLUSION, cover_in_turn, share_covered
from convlens.engine.network import INPUT, Network
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture import views
from convlens.picture.diagrams.counts import CountsDiagram
from convlens.picture.diagrams.evidence import GradCamDiagram, OcclusionDiagram, SaliencyDiagram
from convlens.picture.diagrams.glance import GLANCE, GlanceDiagram
from convlens.picture.diagrams.im2col import Im2colDiagram
from convlens.picture.diagrams.maps import MapsDiagram
from convlens.picture.diagrams.sharing import SharingDiagram
from convlens.picture.diagrams.size import SizeDiagram
from convlens.picture.diagrams.stamps import StampsDiagram
from convlens.picture.drawing.space import WALL, Space
from convlens.picture.gallery.diagrams import (
    FILTERS,
    LOOKS_FOR,
    FiltersDiagram,
    LooksForDiagram,
    filter_work,
    gallery_work,
)
from convlens.picture.gradients.choice import gradient_view
from convlens.picture.gradients.loss import LossView
from convlens.picture.gradients.update import NudgeView, UpdateView
from convlens.picture.slow import SlowWork
from convlens.picture.training.diagram import TRAINING, TrainingDiagram, prepare
from convlens.picture.view import View
from convlens.picture.views.given import InputView
from convlens.picture.volumes.diagram import VolumesDiagram
from convlens.picture.wiring.field import GrowingField, WiringView
from convlens.picture.wiring.tree import GrowingTree, Tree, is_tree

VOLUMES = "volumes"
LAYER_VIEWS: dict[str, type[View]] = class_for_each_type(views)
_DIAGRAMS: dict[str, type[View]] = {
    GLANCE: GlanceDiagram,
    "maps": MapsDiagram,
    "size": SizeDiagram,
    "counts": CountsDiagram,
    "sharing": SharingDiagram,
    "stamps": StampsDiagram,
    "im2col": Im2colDiagram,
    "field": GrowingField,
    "wiring": WiringView,
    TRAINING: TrainingDiagram,
    LOSS: LossView,
    VOLUMES: VolumesDiagram,
    GRAD_CAM: GradCamDiagram,
    "saliency": SaliencyDiagram,
    OCCLUSION: OcclusionDiagram,
    FILTERS: FiltersDiagram,
    LOOKS_FOR: LooksForDiagram,
}
_OF_WEIGHTS: dict[str, type[View]] = {"nudge": NudgeView, UPDATE: UpdateView}
SLOW_WORK: dict[str, Callable[[Run, Cursor], SlowWork]] = {
    TRAINING: lambda run, _: SlowWork("Training…", lambda: TRAINING in run.derived, lambda: prepare(run)),
    OCCLUSION: lambda run, _: SlowWork(
        "Covering each part of the picture in turn, and running the network again…",
        lambda: OCCLUSION in run.derived,
        lambda: cover_in_turn(run),
        lambda: share_covered(run),
    ),
    FILTERS: gallery_work,
    LOOKS_FOR: filter_work,
}
PICTURES = (STEPS, *_DIAGRAMS, *_OF_WEIGHTS)


def view_class(run: Run, cursor: Cursor) -> type[View]:
    if cursor.picture not in PICTURES:
        raise SceneError(f"there is no such picture; the pictures are {', '.join(PICTURES)}")
    if cursor.is_on_the_way_back and not run.backward:
        run.network.require_whole()
        raise SceneError(
            'this picture needs a scene with a "target": a class, or numbers for the output to match'
        )
    if cursor.picture == LOSS and cursor.layer != len(run.outputs) - 1:
        raise SceneError('this picture needs "layer" to be the last layer')
    if cursor.picture in _OF_WEIGHTS:
        if cursor.gradient not in ("weights", "bias"):
            raise SceneError('this picture needs "gradient" to be weights or bias')
        return _OF_WEIGHTS[cursor.picture]
    if cursor.picture != STEPS:
        if cursor.gradient:
            raise SceneError('this picture shows no "gradient"')
        if cursor.picture == "field" and is_tree(run.network, cursor.layer):
            return GrowingTree
        if cursor.picture == "wiring" and is_tree(run.network, len(run.network.layers) - 1):
            return Tree
        return _DIAGRAMS[cursor.picture]
    if cursor.gradient:
        return gradient_view(run, cursor)
    return InputView if cursor.layer == INPUT else LAYER_VIEWS[run.network.layers[cursor.layer].type]


def needs_run(picture: str | None) -> bool:
    return picture not in _DIAGRAMS or _DIAGRAMS[picture].needs_run


def view_of(run: Run, cursor: Cursor, space: Space = WALL) -> View:
    return view_class(run, cursor)(run, cursor, space)


def pictures_for(network: Network, cursor: Cursor) -> dict[str, str]:
    """The tabs of the pictures that show the cursor's cell another way, after its own. Empty if none does."""
    pictures = _OF_WEIGHTS if cursor.gradient else _DIAGRAMS
    tabs = {name: view.tab for name, view in pictures.items() if view.tab and view.suits(network, cursor)}
    return tabs and {STEPS: "Gradient" if cursor.gradient else "Sum"} | tabs
