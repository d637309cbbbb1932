"""Boxes in rows and columns. A view places its boxes once, then draws every frame into them."""

from collections.abc import Sequence

Point = tuple[float, float]


class Box:
    x: float = 0
    y: float = 0

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._children: list[tuple[Box, float, float]] = []

    def hold(self, child: "Box", left: float, top: float) -> None:
        self._children.append((child, left, top))

    def place(self, x: float, y: float) -> None:
        self.x, self.y = round(x), round(y)
        for child, left, top in self._children:
            child.place(self.x + left, self.y + top)

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def middle(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2


def row(*boxes: Box | None, gap: float = 0) -> Box:
    present = [box for box in boxes if box]
    whole = Box(sum(box.width + gap for box in present) - gap, max(box.height for box in present))
    left = 0.0
    for box in present:
        whole.hold(box, left, (whole.height - box.height) / 2)
        left += box.width + gap
    return whole


def column(*boxes: Box | None, gap: float = 0) -> Box:
    present = [box for box in boxes if box]
    whole = Box(max(box.width for box in present), sum(box.height + gap for box in present) - gap)
    top = 0.0
    for box in present:
        whole.hold(box, (whole.width - box.width) / 2, top)
        top += box.height + gap
    return whole


def wrap(boxes: Sequence[Box | None], width: float, *, gap: float = 0, line_gap: float = 16) -> Box:
    """Rows no wider than `width`, as words fill the lines of a paragraph."""
    lines: list[list[Box]] = []
    for box in filter(None, boxes):
        if not lines or sum(each.width + gap for each in lines[-1]) + box.width > width:
            lines.append([])
        lines[-1].append(box)
    return column(*(row(*line, gap=gap) for line in lines), gap=line_gap)


def padded(box: Box, *, top: float = 0, left: float = 0, bottom: float = 0, right: float = 0) -> Box:
    whole = Box(left + box.width + right, top + box.height + bottom)
    whole.hold(box, left, top)
    return whole
