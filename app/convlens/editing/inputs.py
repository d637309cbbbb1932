"""Edits to a scene's input."""

from collections.abc import Callable
from math import prod

import numpy as np

from convlens.editing import weights
from convlens.editing.draft import (
    SPELT_OUT,
    Draft,
    along,
    drop_stray_changes,
    noted_as_change,
    require_editable,
    resized,
    with_cell,
)
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.opening.choices import as_declared, is_undecided
from convlens.opening.pictures import with_picture
from convlens.scene.keeping.store import Store
from convlens.scene.photos.images import read_picture, store_pixels
from convlens.scene.schema import ImageInput, SeededInput
from convlens.scene.tensor import Array, Shape
from convlens.words import dims

# Rows down and columns across.
SHIFTS = {"left": (0, -1), "up": (-1, 0), "down": (1, 0), "right": (0, 1)}


def set_cell(draft: Draft, index: Shape, value: float) -> None:
    if not noted_as_change(draft.fields, draft.run.input.shape, index, value):
        replace(draft, with_cell(draft.run.input, index, value))


def resize(draft: Draft, axis: int, size: int, store: Store) -> None:
    shape = along(draft.run.input.shape, axis, size)
    LIMITS.require("side", max(shape[1:], default=0), "the input would be {} cells long on one side")
    given = draft.fields["input"]
    if isinstance(given, SeededInput) and prod(shape) > SPELT_OUT:
        draft.fields["input"] = {"shape": list(shape), "seed": given.seed}
        drop_stray_changes(draft.fields, shape)
    else:
        _redraw(draft, lambda values: resized(values, shape), store)
    if axis == 0:
        weights.follow_input(draft, shape, shrink=True)


def shift(draft: Draft, direction: str, store: Store) -> None:
    """What leaves at one edge comes back at the other, so no number is lost."""
    if direction not in SHIFTS:
        raise SceneError(f"the input shifts {', '.join(SHIFTS)}")
    down, across = SHIFTS[direction]
    if draft.run.input.ndim == 1:
        replace(draft, np.roll(draft.run.input, down + across))
    else:
        _redraw(draft, lambda values: np.roll(values, (down, across), (1, 2)), store)


def clear(draft: Draft) -> None:
    replace(draft, np.zeros_like(draft.run.input))


def randomise(draft: Draft, seed: int | None) -> None:
    given = draft.fields["input"]
    if seed is None:
        seed = given.seed + 1 if isinstance(given, SeededInput) else 1
    _become(draft, {"shape": list(draft.run.input.shape), "seed": seed})


def use_photo(draft: Draft, identity: str, shape: Shape) -> None:
    draft.fields.pop("changes", None)
    draft.fields["input"] = ImageInput(image=identity)
    weights.follow_input(draft, shape)


def fit_photo(draft: Draft, content: bytes, store: Store) -> str:
    """For a network whose preprocessing settles the photo's size and channels."""
    scene, shape = as_declared(draft.scene(), store), draft.run.input.shape
    if is_undecided(scene):
        raise SceneError("this model's preprocessing is not chosen yet; give it the photo in the overview")
    scene = with_picture(scene, read_picture(content), shape, store)
    draft.fields.pop("changes", None)
    draft.fields |= {"input": scene.input, "preprocess": scene.preprocess}
    return f"The photo was fitted to the network's input, {dims(shape)}."


def replace(draft: Draft, values: Array) -> None:
    require_editable(values.shape)
    _become(draft, values)
    weights.follow_input(draft, values.shape)


def _become(draft: Draft, given: object) -> None:
    draft.fields["input"] = given
    for field in ("changes", "preprocess"):
        draft.fields.pop(field, None)


def _redraw(draft: Draft, move: Callable[[Array], Array], store: Store) -> None:
    """Move the input's cells about. A plain photo stays a photo."""
    pixels = draft.run.network.blueprint.pixels
    if pixels is not None and not draft.fields.keys() & {"changes", "preprocess", "model"}:
        moved = move(pixels)
        if len(moved) == len(pixels):
            use_photo(draft, store_pixels(moved, store), moved.shape)
            return
    replace(draft, move(draft.run.input))
