"""Pictures of a layer as a whole, rather than of one landing. They play like any other view."""

from convlens.picture.diagrams.chain import FieldDiagram, MapsDiagram
from convlens.picture.diagrams.counts import CountsDiagram
from convlens.picture.diagrams.sharing import SharingDiagram
from convlens.picture.diagrams.size import SizeDiagram
from convlens.picture.view import View

DIAGRAMS: dict[str, type[View]] = {
    "maps": MapsDiagram,
    "size": SizeDiagram,
    "counts": CountsDiagram,
    "sharing": SharingDiagram,
    "field": FieldDiagram,
}
