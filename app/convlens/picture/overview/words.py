"""The overview's words. A page carries them in two sizes, and overview.css chooses one for its screen."""

from typing import NamedTuple

from convlens.engine.network import INPUT, Network
from convlens.picture.drawing import svg
from convlens.picture.volumes.stations import short_title
from convlens.words import dims


class Print(NamedTuple):
    style: str
    size: int
    # Large print has no room for a kernel's size or a count of maps.
    is_brief: bool

    def heading(self, network: Network, index: int) -> tuple[str, str]:
        """A column's title and shape."""
        shape = network.shape(index)
        if not self.is_brief:
            return network.title(index), dims(shape)
        return "Input" if index == INPUT else short_title(network.layers[index]), dims(shape[-2:])

    def heading_width(self, network: Network, index: int) -> float:
        title, shape = self.heading(network, index)
        return max(svg.text_width(title, self.size, 700), svg.text_width(shape, self.size, 400))

    def fitted(self, words: str, room: float) -> str:
        letters = max(4, int(len(words) * room / svg.text_width(words, self.size)))
        return svg.clipped(words, letters)


SMALL, LARGE = Print("small-print", 16, is_brief=False), Print("large-print", svg.DIGITS, is_brief=True)
