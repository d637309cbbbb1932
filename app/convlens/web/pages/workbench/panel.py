"""What the workbench's side panel shows of a scene."""

from dataclasses import dataclass
from functools import cached_property

from convlens.editing import layers
from convlens.editing.draft import Draft
from convlens.editing.edit import MOST_AS_TEXT, spelt_out
from convlens.editing.fixes import fixes
from convlens.editing.options import Option, options_of, shown
from convlens.editing.weights import PRESETS, Weights, has_weights
from convlens.engine.network import INPUT, layer_names
from convlens.errors import SceneError
from convlens.picture.drawing.numbers import printed
from convlens.scene.layers import KINDS
from convlens.scene.schema import SeededInput
from convlens.scene.tensor import Shape, is_vector
from convlens.web.services import Opened

_MOST_CLASSES = 1000


@dataclass(slots=True)
class Row:
    """`shape` is None from the layer at fault on."""

    index: int
    title: str
    name: str
    shape: Shape | None
    named: bool


class Panel:
    presets = PRESETS

    def __init__(self, opened: Opened, selected: int) -> None:
        self.token, self.scene, self.run = opened
        self.network, self.selected = self.run.network, selected

    @property
    def traits(self) -> object:
        """All that the panel shows which typing one number can change."""
        given = [
            getattr(spec, name, None) is None for spec in self.scene.layers for name in ("weights", "bias")
        ]
        return str(self.network.fault), self.input_seed, given, self.loss

    @property
    def state(self) -> dict[str, object]:
        """What the page's script needs. `shapes` has the tensors whose cells can be typed."""
        shapes, weights = {"input": self.network.input_shape}, self.weights
        if weights and weights.built:
            shapes |= {"weights": weights.shape} | ({"bias": weights.shape[:1]} if weights.has_bias else {})
        return {"layer": self.selected, "shapes": shapes, "title": self.scene.title or "Your scene"}

    @cached_property
    def names(self) -> list[str]:
        return layer_names(self.scene.layers)

    @property
    def menu(self) -> dict[str, dict[str, str]]:
        """The title of each layer type, under its heading."""
        menu: dict[str, dict[str, str]] = {}
        for name, kind in KINDS.items():
            menu.setdefault(kind.group, {})[name] = kind.title
        return menu

    @cached_property
    def fixes(self) -> list[str]:
        return list(fixes(self.scene, self.run))

    @property
    def input_axes(self) -> list[tuple[str, int]]:
        shape = self.network.input_shape
        return list(
            zip(("Channels", "Rows", "Columns") if len(shape) == 3 else ("Entries",), shape, strict=True)
        )

    @property
    def input_seed(self) -> str:
        return shown(self.scene.input.seed) if isinstance(self.scene.input, SeededInput) else ""

    @property
    def loss(self) -> str:
        loss = self.run.backward and self.run.backward.loss
        return printed(loss.value).marked if loss else ""

    @property
    def rate(self) -> str:
        return shown(self.network.blueprint.rate)

    @cached_property
    def classes(self) -> list[str]:
        """What the last layer chooses between, unless they are too many for a menu."""
        last = len(self.network.layers) - 1
        if not is_vector(shape := self.network.shape(last)) or not 1 < shape[0] <= _MOST_CLASSES:
            return []
        return [self.network.class_name(last, entry) or f"Class {entry}" for entry in range(shape[0])]

    @cached_property
    def target_text(self) -> str:
        target = self.scene.target
        return (
            ""
            if target is None or isinstance(target, int) or target.size > MOST_AS_TEXT
            else spelt_out(target)
        )

    @property
    def rows(self) -> list[Row]:
        built, specs = self.network.layers, self.scene.layers
        read = {name for spec in specs for name in spec.sources or ()}
        return [
            Row(
                index,
                built[index].title if index < len(built) else KINDS[spec.type].title,
                name,
                built[index].shape if index < len(built) else None,
                bool(spec.name) or name in read,
            )
            for index, (spec, name) in enumerate(zip(specs, self.names, strict=True))
        ]

    @property
    def fault(self) -> str:
        """The cause alone, for a place that already names the layer."""
        fault = self.network.fault
        if not fault or fault.layer is None or self.scene.model:
            return ""
        return "This layer" + str(fault).removeprefix(
            str(self.network.blame(fault.layer, SceneError(""))).rstrip()
        )

    def options(self, *, common: bool) -> list[tuple[str, Option, str]]:
        spec = self.scene.layers[self.selected]
        return [
            (name, option, shown(getattr(spec, name)))
            for name, option in options_of(spec.type).items()
            if option.common == common
        ]

    @cached_property
    def weights(self) -> Weights | None:
        if (
            self.scene.model
            or self.selected == INPUT
            or not has_weights(self.scene.layers[self.selected].type)
        ):
            return None
        return Weights.of(Draft(self.scene, self.run, self.selected))

    @property
    def merges(self) -> bool:
        return layers.merges(self.scene.layers[self.selected].type)

    @property
    def sources(self) -> list[str]:
        """A field for each layer that the selected one reads, and a spare one if it can read more."""
        given = self.scene.layers[self.selected].sources or []
        return [*given, ""] if self.merges or not given else given

    @property
    def earlier(self) -> list[str]:
        return ["input", *self.names[: self.selected]]
