"""Every layer at once, with the cells that one chosen cell is wired to, before it and after it."""

from convlens.picture.wiring.view import WiringView

__all__ = ["WiringView"]
