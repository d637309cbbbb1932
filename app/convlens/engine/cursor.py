"""The one cursor: which cell of which layer is meant, and how it is shown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from convlens.engine.layer import Cell
from convlens.engine.network import Network
from convlens.engine.scores import last_maps
from convlens.errors import SceneError
from convlens.scene.schema import Gradient
from convlens.scene.tensor import Shape

# The picture of a layer's own arithmetic.
STEPS = "steps"
# Two pictures are stops of the backward pass.
LOSS, UPDATE = "loss", "update"
# Its layer is by default not the first.
GRAD_CAM = "grad_cam"
_NUMBER = r"[0-9]{1,12}"
_NAMES = ("picture", "gradient")
_FORMS = {
    "layer": (rf"-?{_NUMBER}", "a whole number"),
    "cell": (rf"{_NUMBER}(,{_NUMBER}){{0,3}}", "map,row,column, or one index"),
    "beat": (_NUMBER, "a whole number from 0"),
    "channel": (_NUMBER, "a whole number from 0"),
    "picture": (r"[a-z0-9_]{1,40}", "a picture's name"),
    "for_class": (_NUMBER, "a class, from 0"),
    "gradient": ("|".join(get_args(Gradient)), "input, weights, bias or output"),
}


class Cursor(NamedTuple):
    layer: int
    cell: Cell
    # By default the last.
    beat: int | None = None
    # Among many channels, the one that is put first.
    channel: int | None = None
    picture: str = STEPS
    # With this, the cell is one of that gradient, and not of the layer's output.
    gradient: Gradient | None = None
    # The class that a heat map explains; by default the likeliest.
    for_class: int | None = None

    @property
    def is_on_the_way_back(self) -> bool:
        return bool(self.gradient) or self.picture == LOSS

    def shape(self, network: Network) -> Shape:
        return network.shape_of(self.layer, self.gradient)

    @classmethod
    def on(
        cls, network: Network, layer: int | None = None, cell: Sequence[int] | int | None = None, **shown: Any
    ) -> "Cursor":
        """Checks the place, which is by default the first cell of the first layer, or of Grad-CAM's."""
        if layer is None:
            layer = (
                last_maps(network) if shown.get("picture") == GRAD_CAM else min(0, len(network.layers) - 1)
            )
        if (gradient := shown.get("gradient")) not in (None, *get_args(Gradient)):
            raise SceneError(f"a gradient is of the {_FORMS['gradient'][1]}")
        if cell is None:
            cell = (0,) * len(network.shape_of(layer, gradient))
        return cls(
            layer, network.check_cell(layer, [cell] if isinstance(cell, int) else cell, gradient), **shown
        )

    @classmethod
    def read(cls, network: Network, query: Mapping[str, str], **defaults: Any) -> "Cursor":
        """The cursor of an address. Past a layer that is at fault, it rests on the last good one."""
        fields, last = defaults | cursor_fields(query), len(network.layers) - 1
        if network.fault and fields.get("layer", last) > last:
            fields |= {"layer": last, "cell": None}
        if network.fault and (fields.get("gradient") or fields.get("picture") == LOSS):
            fields |= {"cell": None, "gradient": None, "picture": STEPS}
        return cls.on(network, **fields)

    def query(self) -> dict[str, Any]:
        """What an address must hold for `read` to give this cursor back."""
        fields = self._asdict() | {"cell": ",".join(map(str, self.cell)) or None}
        return {name: value for name, value in fields.items() if value != self._field_defaults.get(name)}


def cursor_fields(query: Mapping[str, str]) -> dict[str, Any]:
    """Those of a cursor's fields that an address gives, not yet checked against a network."""
    fields: dict[str, Any] = {}
    for name, (pattern, form) in _FORMS.items():
        if not (text := query.get(name)):
            continue
        if not re.fullmatch(pattern, text):
            raise SceneError(f"this link is damaged: its {name} should be {form}")
        fields[name] = (
            tuple(map(int, text.split(","))) if name == "cell" else text if name in _NAMES else int(text)
        )
    return fields
