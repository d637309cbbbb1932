"""A step's arithmetic as plain text or LaTeX. The layer's view writes it, so it is the stage's own."""

from convlens.engine.cursor import STEPS, Cursor
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.catalogue import view_class, view_of
from convlens.picture.typeset import Latex, PlainText, Typesetter


def plain_text(run: Run, cursor: Cursor) -> str:
    return _written(run, cursor, PlainText)


def latex(run: Run, cursor: Cursor) -> str:
    return _written(run, cursor, Latex)


def _written(run: Run, cursor: Cursor, typesetter: type[Typesetter]) -> str:
    view = view_of(run, cursor if view_class(run, cursor).has_working else cursor._replace(picture=STEPS))
    out = typesetter(view.notation.noise)
    view.write(view.step(cursor.cell), out)
    owner = "Input" if cursor.layer == INPUT else f"Layer {cursor.layer} ({run.network.name(cursor.layer)})"
    owner += f", gradient of its {cursor.gradient}" if cursor.gradient else ""
    return out.finish(f"{owner}, cell {list(cursor.cell)}")
