"""One cell's arithmetic, as numbers, text and LaTeX."""

from typing import Any

from pydantic import TypeAdapter

from convlens.engine.backward import GradientStep
from convlens.engine.cursor import Cursor
from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.errors import SceneError
from convlens.picture.export.arithmetic import latex, plain_text
from convlens.scene.tensor import Array


class Explanation:
    """Prints as text, and shows as mathematics in a notebook."""

    def __init__(self, run: Run, cursor: Cursor) -> None:
        self._run, self._cursor = run, cursor
        self._step = run.step_at(cursor)
        self.layer: str = run.network.name(cursor.layer)
        self.cell: tuple[int, ...] = cursor.cell
        self.value: float = self._step.value

    @property
    def step(self) -> dict[str, Any]:
        """Every term at full precision, as the REST API's /explain gives it."""
        found = self._step.listed(self._run.network) if isinstance(self._step, GradientStep) else self._step
        step: dict[str, Any] = TypeAdapter(type(found)).dump_python(found, mode="json")
        return step

    @property
    def receptive_field(self) -> Array:
        """A mask, in the input's shape, of the cells that this one is wired to."""
        if self._cursor.gradient:
            raise SceneError("a gradient has no receptive field; explain a cell of the output")
        return receptive_field(self._run.network, self._cursor.layer, self.cell)[INPUT]

    @property
    def text(self) -> str:
        return plain_text(self._run, self._cursor)

    @property
    def latex(self) -> str:
        return latex(self._run, self._cursor)

    def __repr__(self) -> str:
        return self.text.rstrip()

    def _repr_latex_(self) -> str:
        # Without the heading, which is a comment.
        return self.latex.partition("\n")[2]
