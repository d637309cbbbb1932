"""A scene's target and rate, and the edit that makes one update."""

from math import prod

from convlens.editing.draft import Draft, require_editable
from convlens.editing.options import read_whole
from convlens.engine.learning import learned_scene, loss_after_update, updated
from convlens.engine.loss import check_target
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.drawing.numbers import printed
from convlens.scene.pasted import parse_number, read_pasted
from convlens.scene.schema import Scene
from convlens.scene.tensor import Array


def set_target(draft: Draft, text: str, *, is_class: bool) -> None:
    """An empty text takes the target away."""
    target: int | Array | None = None
    if text.strip():
        network = draft.run.network
        shape = network.shape(len(network.layers) - 1)
        target = read_whole(text, "A class", 0) if is_class else read_pasted(text.encode()).values
        if not isinstance(target, int) and target.size == max(target.shape, default=1) == prod(shape):
            # One line of numbers fills the output row by row.
            target = target.reshape(shape)
        check_target(target, shape)
    draft.fields["target"] = target


def set_rate(draft: Draft, text: str) -> None:
    draft.fields["rate"] = parse_number(text) if text.strip() else None


def after_update(scene: Scene, run: Run) -> Scene:
    layers = run.network.layers
    if not any(layer.learns for layer in layers):
        raise SceneError("these layers have no weights to update")
    require_editable((sum(layer.parameters for layer in layers),))
    return learned_scene(scene, run, updated(run))


def update(draft: Draft) -> str:
    run, selected = draft.run, draft.selected
    draft.start_over(after_update(draft.scene(), run))
    draft.selected = selected
    loss, after = run.require_backward().loss, loss_after_update(run)
    assert loss
    outcome = "overflowed" if after is None else f"is now {printed(after).spoken}"
    return f"Updated. The loss was {printed(loss.value).spoken}, and {outcome}."
