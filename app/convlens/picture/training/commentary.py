"""How a training is going, in words."""

import numpy as np

from convlens.picture.drawing.numbers import Printed, printed, relation
from convlens.training.history import Moment, Training
from convlens.words import counted


def short(value: float) -> Printed:
    return printed(float(value))


def percent(share: float) -> str:
    return printed(round(100 * float(share), 1)).text + "%"


def trouble_in_words(training: Training, moment: Moment) -> str | None:
    rate = short(training.rate).text
    overshoots = "each step overshoots by more than it corrects. Try a lower rate."
    match moment.trouble:
        case "overflowed":
            return (
                f"Training diverged. At step {moment.step + 1:,}, {training.overflow.partition(':')[0]}. "
                f"At a rate of {rate}, {overshoots}"
            )
        case "diverging":
            before, now = (short(each).spoken for each in moment.curve[[0, -1]])
            return f"The loss has risen from {before} to {now}. At a rate of {rate}, {overshoots}"
        case "dead":
            first = training.learner.learning[0].index
            started, reached = (
                each[first]["weights"] for each in (training.checkpoints[0], moment.parameters)
            )
            cause = (
                "It has been so from the start, so give that layer other weights."
                if np.array_equal(started, reached)
                else "Steps that are too large push units to where their slope is 0. Try a lower rate."
            )
            return f"Every example now gets the same answer, and no gradient reaches the first layer. {cause}"
    return None


def commentary(training: Training, moment: Moment, worked: int | None = None) -> str:
    """With a `worked` layer, it goes on to work out the next change to one of that layer's weights."""
    if trouble := trouble_in_words(training, moment):
        return trouble
    when = f"After {counted(moment.step, 'step')}" if moment.step else "Before any step"
    words = f"{when}, the {'mean ' if training.data and moment.step else ''}loss is "
    words += f"{short(moment.curve[-1]).spoken}."
    if worked is not None and moment.sample is None and not moment.is_last:
        return f"{words} {_next_change(training, moment, worked)}"
    if training.data:
        tested, share = max(moment.accuracies.items())
        held_out = f"{percent(share)} of {len(training.data.held_out)} held-out {training.data.name}"
        if tested < moment.step:
            return f"{words} At step {tested:,} it got {held_out} right."
        return f"{words} It gets {held_out} right."
    return words


def _next_change(training: Training, moment: Moment, layer: int) -> str:
    weights, gradients = (each[layer]["weights"] for each in (moment.parameters, moment.gradients))
    steepest = int(np.abs(gradients).argmax())
    weight, rate, gradient = weights.item(steepest), training.rate, gradients.item(steepest)
    numbers = [short(each) for each in (weight, rate, gradient, weight - rate * gradient)]
    before, times, slope, after = (each.text for each in numbers)
    slope = f"({slope})" if slope.startswith("−") else slope
    return f"Next, weight − rate × gradient: {before} − {times} × {slope} {relation(numbers)} {after}."
