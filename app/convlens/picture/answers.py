"""A network's answers: its last layer's entries, with their labels."""

from dataclasses import dataclass
from math import prod

import numpy as np

from convlens.engine.layer import Cell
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


def has_answers(run: Run) -> bool:
    """True if the network is whole, and ends in one number for each class."""
    network = run.network
    if network.fault or not network.layers:
        return False
    shape = network.layers[-1].shape
    return prod(shape) == shape[0] and (len(shape) == 1 or shape[0] > 1)


def class_label(run: Run, entry: int) -> str:
    labels = run.network.blueprint.labels
    return labels[entry] if labels and len(labels) == run.outputs[-1].size else f"Class {entry}"


def top_answers(run: Run, count: int) -> list[Answer]:
    """The best first; none if the network gives no answer."""
    if not has_answers(run):
        return []
    last, values = run.network.layers[-1], run.outputs[-1].reshape(-1)
    shares = last.type == "softmax"
    longest = 1 if shares else float(np.abs(values).max()) or 1
    answers = []
    for entry in np.argsort(-values, kind="stable")[:count].tolist():
        value = float(values[entry])
        figure = percent(value) if shares else printed(value).marked
        cell = run.cell_at(last.index, entry)
        answers.append(Answer(entry, cell, class_label(run, entry), figure, value / longest))
    return answers


def percent(share: float) -> str:
    """Never rounds a share to none or to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    return ">99.9%" if share > 0.999 else f"{printed(share * 100, 1).marked}%"
