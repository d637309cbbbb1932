"""A network's answers: its last layer's entries, with their labels."""

from dataclasses import dataclass

import numpy as np

from convlens.engine.layer import Cell
from convlens.engine.network import INPUT
from convlens.engine.run import Run
from convlens.picture.drawing.numbers import printed


@dataclass(slots=True)
class Answer:
    entry: int
    cell: Cell
    label: str
    figure: str
    # The bar's length, from −1 to 1.
    share: float


def class_title(run: Run, entry: int) -> str:
    return run.network.class_name(len(run.outputs) - 1, entry) or f"Class {entry}"


def figure_of(run: Run, index: int, value: float) -> str:
    is_share = index != INPUT and run.network.layers[index].gives_shares
    return percent(value) if is_share else printed(value + 0.0).marked


def top_answers(run: Run, count: int) -> list[Answer]:
    """The best first; none if the network gives no answer."""
    if not run.network.class_layers:
        return []
    last, values = run.network.layers[-1], run.outputs[-1].reshape(-1)
    longest = 1 if last.gives_shares else float(np.abs(values).max()) or 1
    answers = []
    for entry in np.argsort(-values, kind="stable")[:count].tolist():
        value = float(values[entry])
        figure = figure_of(run, last.index, value)
        cell = run.cell_at(last.index, entry)
        answers.append(Answer(entry, cell, class_title(run, entry), figure, value / longest))
    return answers


def percent(share: float) -> str:
    """Never rounds a share to none or to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if share > 0.999 else f"{printed(share * 100, 1).marked}%"
