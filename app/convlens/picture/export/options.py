"""What to export. The page, REST, the command and Python all ask in these terms."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

Theme = Literal["light", "dark"]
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

    @property
    def is_one_picture(self) -> bool:
        return self.format in ("svg", "png") and not self.overview


class Part(NamedTuple):
    """The next bytes of a file, if any, and the share of the work that is done."""

    content: bytes
    done: float


# Each part takes a moment, so a caller can show progress, take turns with others, or give up.
Parts = Iterator[Part]


def joined(parts: Parts) -> bytes:
    return b"".join(part.content for part in parts)
