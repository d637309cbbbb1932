"""Preprocessing is never guessed. Where a model's file does not state it, these are the choices to offer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from convlens.engine.network import Network
from convlens.engine.run import Run
from convlens.errors import UndecidedError
from convlens.opening.pictures import Picture, sized, with_picture
from convlens.picture.answers import Answer, top_answers
from convlens.scene.blueprint import Blueprint, preprocess_of, resolve
from convlens.scene.keeping.store import Store
from convlens.scene.models import open_model
from convlens.scene.photos.preprocess import PRESETS, Preprocess, Preset
from convlens.scene.schema import ImageInput, Scene
from convlens.scene.tensor import Shape

_TOP_ANSWERS = 3


@dataclass(frozen=True)
class Choice:
    name: str
    preset: Preset
    scene: Scene
    blueprint: Blueprint
    answers: list[Answer]


def is_undecided(scene: Scene) -> bool:
    """True for a model that has had numbers alone, so that nothing says how a picture should reach it."""
    said = scene.preprocess or preprocess_of(scene).preset or isinstance(scene.input, ImageInput)
    return bool(scene.model) and not said


def as_declared(scene: Scene, store: Store, asked: Preprocess | None = None) -> Scene:
    """An undecided scene, with `asked` laid over what its file states. An order alone decides nothing."""
    declared = open_model(scene.model or "", store).declared if is_undecided(scene) else {}
    if not (asked or "range" in declared):
        return scene
    return scene.model_copy(update={"preprocess": (asked or Preprocess()).over(declared)})


def framed_each_way(scene: Scene, picture: Picture, shape: Shape, store: Store) -> list[Scene]:
    """As few scenes as hold the pixels for every choice."""
    ways = {repr(each.spelt_out().framing): each for each in _offers(scene, shape, store)}
    scenes = [
        with_picture(scene.model_copy(update={"preprocess": each}), picture, shape, store)
        for each in ways.values()
    ]
    return scenes[:1] if isinstance(picture, ImageInput) else scenes


def choices(scenes: Sequence[Scene], shape: Shape, store: Store) -> Iterator[Choice]:
    """Runs the picture that these scenes hold under each usual preset."""
    for offer in _offers(scenes[0], shape, store):
        usable = (None, offer.spelt_out().framing)
        held = (each for each in scenes if isinstance(each.input, ImageInput) and each.input.framed in usable)
        if offer.preset and (holder := next(held, None)):
            scene = holder.model_copy(update={"preprocess": offer})
            run = Run(Network(resolve(scene.model_copy(update={"softmax": True}), store)))
            answers = top_answers(run, _TOP_ANSWERS)
            yield Choice(offer.preset, PRESETS[offer.preset], scene, run.network.blueprint, answers)


def question(offered: Sequence[Choice]) -> UndecidedError:
    """The choices as text, for a caller that cannot be asked."""
    names, uses = (max(map(len, each)) for each in zip(*map(_heading, offered), strict=True))
    lines = (
        "  {:{names}}  {:{uses}}  ".format(*_heading(each), names=names, uses=uses)
        + "; ".join(f"{answer.label} {answer.figure}" for answer in each.answers)
        for each in offered
    )
    return UndecidedError(
        "this model's file does not say how to preprocess a picture; "
        'give the way that it was trained, as --preprocess NAME or preprocess="NAME":\n'
        + "\n".join(line.rstrip() for line in lines)
    )


def _heading(choice: Choice) -> tuple[str, str]:
    title, usual_for = choice.preset[:2]
    return choice.name, usual_for if title[0].isalpha() else f"{title}: {usual_for}"


def _offers(scene: Scene, shape: Shape, store: Store) -> Iterator[Preprocess]:
    declared = open_model(scene.model or "", store).declared
    for name, preset in PRESETS.items():
        if preset.suits(shape):
            yield sized(scene, Preprocess(preset=name).over(declared), shape, store)
