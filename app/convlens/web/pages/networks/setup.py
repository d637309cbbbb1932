"""The form that sets a model's picture, preprocessing and labels."""

import re
from collections.abc import Iterable
from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, ValidationError

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.answers import has_answers
from convlens.scene.labels import read_labels
from convlens.scene.messages import describe
from convlens.scene.pasted import parse_matrix, parse_number
from convlens.scene.preprocess import PRESETS, Preprocess
from convlens.web.services import Opened
from convlens.words import counted

# The form's presets. The first two are a scene's own; the rest only fill the fields.
OFFERED = {
    "ImageNet": Preprocess(**PRESETS["imagenet"]),
    "Digits": Preprocess(**PRESETS["digits"]),
    "0 to 1": Preprocess(),
    "−1 to 1": Preprocess(range=(-1, 1)),
    "0 to 255": Preprocess(range=(0, 255)),
    "Caffe": Preprocess(range=(0, 255), mean=[103.939, 116.779, 123.68], order="bgr"),
}
KEEP, SAMPLE_DIGIT = "keep", "digit"


class Setup(BaseModel):
    """As typed, so that a refusal can show it all again."""

    picture: str = KEEP
    picture_file: UploadFile | None = None
    rows: str = ""
    columns: str = ""
    fit: str = "crop"
    black: str = ""
    white: str = ""
    mean: str = ""
    deviation: str = ""
    order: str = "rgb"
    labels: str = ""
    labels_file: UploadFile | None = None
    softmax: bool = False

    def preprocess(self) -> Preprocess:
        """Under a preset's name, if the fields are that preset's."""
        fields = {
            "size": (_whole("rows", self.rows), _whole("columns", self.columns)),
            "fit": self.fit,
            "range": (_number("black", self.black or "0"), _number("white", self.white or "1")),
            "mean": _numbers("mean", self.mean or "0"),
            "deviation": _numbers("deviation", self.deviation or "1"),
            "order": self.order,
        }
        try:
            typed = Preprocess.model_validate(fields)
        except ValidationError as error:
            raise SceneError(describe(error.errors())) from None
        for name, preset in PRESETS.items():
            if dict(typed) == dict(Preprocess(**{**preset, "size": typed.size})):
                return Preprocess.model_validate({"preset": name, "size": typed.size})
        return typed


def setup_of(opened: Opened) -> Setup:
    scene, network = opened.scene, opened.run.network
    setup = Setup(labels="\n".join(scene.labels or []), softmax=scene.softmax)
    if len(shape := network.input_shape) != 3:
        return setup
    asked = scene.preprocess or Preprocess(preset="digits" if scene.model == "digits" else None)
    return setup.model_copy(update=fields_of(network.blueprint.preprocess or asked.in_force(shape, shape)))


def fields_of(preprocess: Preprocess) -> dict[str, str]:
    fields = {
        "fit": preprocess.fit,
        "black": _written(preprocess.range[:1]),
        "white": _written(preprocess.range[1:]),
        "mean": _written(preprocess.mean),
        "deviation": _written(preprocess.deviation),
        "order": preprocess.order,
    }
    if size := preprocess.size:
        rows, columns = (size, size) if isinstance(size, int) else size
        fields |= {"rows": str(rows), "columns": str(columns)}
    return fields


def class_count(opened: Opened) -> int | None:
    return opened.run.outputs[-1].size if has_answers(opened.run) else None


def fitting_labels(text: str, classes: int | None) -> list[str] | None:
    """A label too many or too few would misname every class, so that is refused."""
    labels = read_labels(text)
    if labels and classes and len(labels) != classes:
        hint = f'; if the first, "{labels[0]}", is a heading or a spare class, delete it'
        raise SceneError(
            f"the model has {counted(classes, 'class', 'classes')}, but there "
            f"{'is' if len(labels) == 1 else 'are'} {counted(len(labels), 'label')}"
            + hint
            * (len(labels) == classes + 1)
        )
    return labels or None


def _written(numbers: Iterable[float]) -> str:
    return ", ".join(repr(number).removesuffix(".0") for number in numbers)


def _number(field: str, text: str) -> float:
    try:
        return parse_number(text)
    except SceneError as error:
        raise SceneError(f"{field}: {error}") from None


def _whole(field: str, text: str) -> int:
    number = _number(field, text)
    if not 1 <= number <= LIMITS.side or number % 1:
        raise SceneError(f"{field} must be a whole number from 1 to {LIMITS.side:,}; got {text.strip()[:20]}")
    return int(number)


def _numbers(field: str, text: str) -> Any:
    # A picture has one channel or three, so a lone comma between digits is a decimal mark.
    if re.fullmatch(r"\s*[-−]?\d+,\d+\s*", text):
        return [_number(field, text.replace(",", "."))]
    try:
        return parse_matrix(text.encode()).reshape(-1).tolist()
    except SceneError as error:
        raise SceneError(f"{field}: {error}") from None
