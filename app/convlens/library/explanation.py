"""One cell's arithmetic, as numbers, text and LaTeX."""

from typing import Any

from pydantic import TypeAdapter

from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from convlens.picture.export.arithmetic import latex, plain_text
from convlens.picture.export.options import Subject
from convlens.scene.tensor import Array


class Explanation:
    """Prints as text, and shows as mathematics in a notebook."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._step = subject.run.step(subject.layer, subject.cell)
        self.layer: str = subject.layer_name
        self.cell: tuple[int, ...] = subject.cell
        self.value: float = self._step.value

    @property
    def step(self) -> dict[str, Any]:
        """Every term at full precision, as the REST API's /explain gives it."""
        step: dict[str, Any] = TypeAdapter(type(self._step)).dump_python(self._step, mode="json")
        return step

    @property
    def receptive_field(self) -> Array:
        """A mask, in the input's shape, of the cells that this one is wired to."""
        return receptive_field(self._subject.run.network, self._subject.layer, self.cell)[INPUT]

    @property
    def text(self) -> str:
        return plain_text(self._subject)

    @property
    def latex(self) -> str:
        return latex(self._subject)

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_latex_(self) -> str:
        # Without the heading, which is a comment.
        return self.latex.partition("\n")[2]
