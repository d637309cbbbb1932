"""What to export. The page, REST, the command and Python all ask in these terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.export.styles import Theme

Format = Literal["svg", "png", "gif", "html", "tex", "txt"]

MEDIA_TYPES: dict[Format, str] = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "gif": "image/gif",
    "html": "text/html",
    "tex": "text/x-tex",
    "txt": "text/plain",
}
LONGEST_SIDE = 16_384


class Look(BaseModel):
    format: Format = "svg"
    overview: bool = Field(False, description="The whole network in place of one step, as SVG or PNG.")
    theme: Theme | None = Field(None, description="By default light, or for HTML whatever the reader uses.")
    caption: bool = Field(True, description="Put the sentence, and the step's place, under the picture.")
    width: int | None = Field(None, ge=100, le=LONGEST_SIDE, description="In pixels, for SVG, PNG and GIF.")
    landings: int | None = Field(
        None, ge=1, description="The most landings of a layer that a GIF (default 48) or an HTML file holds."
    )


@dataclass(frozen=True, slots=True)
class Subject:
    """The step that a figure shows, or that a walkthrough opens at."""

    run: Run
    title: str | None
    layer: int
    cell: Cell
    beat: int | None = None
    # Among many channels, the one that gets the first lane.
    channel: int | None = None
    # A diagram or the receptive field, in place of the layer's own view.
    picture: str | None = None

    @classmethod
    def at(
        cls,
        run: Run,
        title: str | None,
        layer: int | None,
        cell: Sequence[int] | int | None,
        *,
        beat: int | None = None,
        channel: int | None = None,
    ) -> Self:
        """Checks the place, which is by default the first cell of the first layer."""
        network = run.network
        layer = min(0, len(network.layers) - 1) if layer is None else layer
        network.check_layer(layer)
        if cell is None:
            cell = run.cell_at(layer, 0)
        checked = network.check_cell(layer, [cell] if isinstance(cell, int) else cell)
        return cls(run, title, layer, checked, beat, channel)

    @property
    def layer_name(self) -> str:
        return "input" if self.layer == INPUT else self.run.network.layers[self.layer].name


class Part(NamedTuple):
    """The next bytes of a file, if any, and the share of the work that is done."""

    content: bytes
    done: float


# Each part takes a moment, so a caller can show progress, take turns with others, or give up.
Parts = Iterator[Part]


def joined(parts: Parts) -> bytes:
    return b"".join(part.content for part in parts)
