"""The form that sets a model's picture, preprocessing and labels."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel, ValidationError

from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.opening.pictures import Picture, with_picture
from convlens.scene.blueprint import preprocess_of
from convlens.scene.examples import DATA
from convlens.scene.keeping.store import Store
from convlens.scene.messages import describe
from convlens.scene.models import open_model
from convlens.scene.pasted import parse_matrix, parse_number
from convlens.scene.photos.preprocess import PRESETS, Preprocess
from convlens.scene.samples import imagenet_names
from convlens.scene.schema import ImageInput, Scene
from convlens.web.addresses import local
from convlens.web.pages.networks import pictures, uploads
from convlens.web.render import render
from convlens.web.services import Opened, services

router = APIRouter(include_in_schema=False)

Sample = Literal["cat", "coffee", "digit"]


class Setup(BaseModel):
    """As typed, so that a refusal can show it all again."""

    picture: Sample | Literal["keep"] = "keep"
    picture_file: UploadFile | None = None
    rows: str = ""
    columns: str = ""
    fit: str = "crop"
    resize: str = ""
    interpolation: str = "bicubic"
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
            "resize": _whole("resize", self.resize) if self.resize.strip() else None,
            "interpolation": self.interpolation,
            "range": (_number("black", self.black or "0"), _number("white", self.white or "1")),
            "mean": _numbers("mean", self.mean or "0"),
            "deviation": _numbers("deviation", self.deviation or "1"),
            "order": self.order,
        }
        try:
            typed = Preprocess.model_validate(fields)
        except ValidationError as error:
            raise SceneError(describe(error.errors())) from None
        named = (Preprocess(preset=name, size=typed.size) for name in PRESETS)
        return next((each for each in named if _fields(each.spelt_out()) == _fields(typed)), typed)


@router.get("/models/setup")
async def setup(request: Request, scene: str) -> Response:
    opened = await _opened_model(request, scene)
    return await _page(request, opened, setup_of(opened))


@router.post("/models/setup")
async def apply_setup(request: Request, scene: str, typed: Annotated[Setup, Form()]) -> Response:
    shared, opened = services(request), await _opened_model(request, scene)
    try:
        changed = await pictures.reopened(
            request, await shared.heavy(lambda: _set_up(opened, typed, shared.store))
        )
        fault, reached = changed.run.network.fault, len(changed.run.outputs)
        if fault and reached < len(opened.run.outputs) - opened.scene.softmax:
            raise fault
    except SceneError as error:
        return await _page(request, opened, typed, str(error))
    return pictures.go_to(request, local(request, "/overview", scene=changed.token))


@router.get("/models/sample/{name}")
async def sample_picture(name: Sample) -> Response:
    png = (DATA / "images" / f"{name}.png").read_bytes()
    return Response(png, media_type="image/png", headers={"Cache-Control": "max-age=3600"})


def _set_up(opened: Opened, typed: Setup, store: Store) -> Scene:
    if typed.labels_file and typed.labels_file.filename:
        # Shown again after a refusal, where it can be mended.
        typed.labels = uploads.labels_text(typed.labels_file)
    labels = uploads.fitting_labels(typed.labels, opened.run.network.classes)
    # By that name, a link can still carry them.
    is_imagenet = labels == list(imagenet_names())
    scene = opened.scene.model_copy(
        update={"labels": "imagenet" if is_imagenet else labels, "softmax": typed.softmax}
    )
    if not pictures.takes_pictures(opened):
        return scene
    adjusted = scene.model_copy(update={"preprocess": typed.preprocess()})
    picture: Picture
    if typed.picture_file and typed.picture_file.filename:
        picture = uploads.picture_in(typed.picture_file)
    elif typed.picture != "keep":
        picture = ImageInput(image=typed.picture)
    elif isinstance(scene.input, ImageInput):
        return adjusted
    elif adjusted.preprocess == setup_of(opened).preprocess():
        return scene
    else:
        raise SceneError(
            "preprocessing acts on a picture, and this input is plain numbers; choose a picture too"
        )
    return with_picture(adjusted, picture, opened.run.network.input_shape, store)


async def _page(request: Request, opened: Opened, typed: Setup, refusal: str | None = None) -> Response:
    shared, shape = services(request), opened.run.network.input_shape
    model = await shared.aside(lambda: open_model(opened.scene.model or "", shared.store))
    # A preset leaves the size alone, which the model either fixes or was fitted to.
    presets = {
        preset.title: _fields(Preprocess(**{**preset.fields, "size": None}))
        for preset in PRESETS.values()
        if preset.suits(shape)
    }
    context = {
        "opened": opened,
        "typed": typed,
        "refusal": refusal,
        "presets": presets,
        "takes_pictures": pictures.takes_pictures(opened),
        "fixed_size": model.input_shape[1:],
        "classes": opened.run.network.classes,
    }
    return render(request, "models/setup.html", context, status=422 if refusal else 200)


async def _opened_model(request: Request, token: str) -> Opened:
    opened = await services(request).open(token)
    if not opened.scene.model:
        raise SceneError("this scene has layers of its own, not a model to set up")
    return opened


def setup_of(opened: Opened) -> Setup:
    scene, network = opened.scene, opened.run.network
    setup = Setup(labels="\n".join(network.blueprint.labels or []), softmax=scene.softmax)
    if len(shape := network.input_shape) != 3:
        return setup
    in_force = network.blueprint.preprocess or preprocess_of(scene).in_force(shape, shape)
    return setup.model_copy(update=_fields(in_force))


def _fields(preprocess: Preprocess) -> dict[str, str]:
    fields = {
        "fit": preprocess.fit,
        "resize": str(preprocess.resize or ""),
        "interpolation": preprocess.interpolation,
        "black": _written(preprocess.range[:1]),
        "white": _written(preprocess.range[1:]),
        "mean": _written(preprocess.mean),
        "deviation": _written(preprocess.deviation),
        "order": preprocess.order,
    }
    if preprocess.size:
        rows, columns = preprocess.plane
        fields |= {"rows": str(rows), "columns": str(columns)}
    return fields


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
