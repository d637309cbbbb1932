"""Checks a function: a convolution, a pool, or a convolution's backward pass."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from convlens.checking import slips
from convlens.checking.calling import Function, NoAnswerError, answers_of, takes
from convlens.checking.cases import Case, convolutions, pools
from convlens.checking.diagnosis import agrees, explanations
from convlens.checking.report import Report, causes, difference
from convlens.engine.layer import Cell
from convlens.errors import SceneError
from convlens.library.scene import Scene
from convlens.scene.schema import Gradient
from convlens.scene.tensor import Array


class _Part(NamedTuple):
    """One of the arrays that a function returns."""

    title: str
    solve: slips.Solve
    slips: Sequence[slips.Slip]
    gradient: Gradient | None = None


class _Trial(NamedTuple):
    case: Case
    arguments: dict[str, Any]
    outcome: list[Array] | NoAnswerError


def check(function: Function) -> Report:
    """Check a convolution, `function(x, weights, bias, stride, padding)`, that returns F×rows×columns.

    It is given NumPy arrays of C×H×W, F×C×kh×kw and F, and two integers.
    """
    parts = [_Part("the output", Case.output, slips.FORWARD["conv"])]
    return _check(
        function, convolutions(), partial(_arguments, ("weights", "bias", "stride", "padding")), parts
    )


def check_pool(function: Function, kind: Literal["max", "average"] = "max") -> Report:
    """Check a pool, `function(x, kernel, stride)`, on C×H×W. A fourth argument is given the padding."""
    if (layer := {"max": "max_pool", "average": "avg_pool"}.get(kind)) is None:
        raise SceneError('the kind of pool is "max" or "average"')
    padded = takes(function, 4)
    names = ("kernel", "stride", "padding") if padded else ("kernel", "stride")
    parts = [_Part("the output", Case.output, slips.FORWARD[layer])]
    return _check(function, pools(layer, padded=padded), partial(_arguments, names), parts)


def check_backward(function: Function) -> Report:
    """Check a convolution's backward pass, `function(x, weights, gradient, stride, padding)`.

    `gradient` is that of the output. It returns those of x, of the weights and of the bias.
    """
    parts = [
        _Part("the input's gradient", Case.input_gradient, slips.INPUT_GRADIENT, "input"),
        _Part("the weights' gradient", Case.weights_gradient, slips.WEIGHTS_GRADIENT, "weights"),
        _Part("the bias's gradient", Case.bias_gradient, slips.BIAS_GRADIENT, "bias"),
    ]
    names = ("weights", "gradient", "stride", "padding")
    return _check(function, convolutions(), partial(_arguments, names), parts)


def _arguments(names: Sequence[str], case: Case) -> dict[str, Any]:
    values = case.fields | {"gradient": case.gradient}
    return {"x": case.x} | {name: values[name] for name in names}


def _check(
    function: Function, cases: list[Case], arguments: Callable[[Case], dict[str, Any]], parts: list[_Part]
) -> Report:
    trials = [_try(function, case, arguments(case), parts) for case in cases]
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "Your function"
    failed = [trial for trial in trials if not _passes(trial, parts)]
    if not failed:
        return Report(True, [f"{name} is right on all {len(trials)} cases."])
    case, handed, outcome = failed[0]
    sizes = (
        f"{key}.shape {each.shape}" if np.ndim(each) else f"{key} {each}" for key, each in handed.items()
    )
    findings = [
        f"{name} fails {len(failed)} of {len(trials)} cases.",
        f"The first to fail has {case.news}: {', '.join(sizes)}.",
    ]
    found = {part.title: _diagnose(trials, at, part) for at, part in enumerate(parts)}
    named = [line for title, each in found.items() for line in causes(each, title if len(parts) > 1 else "")]
    mistakes = list(dict.fromkeys(mistake for each in found.values() for names in each for mistake in names))
    if isinstance(outcome, NoAnswerError):
        return Report(False, [*findings, str(outcome), *named], mistakes, handed, error=outcome.__cause__)
    part, given = next(
        each for each in zip(parts, outcome, strict=True) if not agrees(each[1], each[0].solve(case))
    )
    right = part.solve(case)
    cell, differences = difference(part.title, given, right)
    findings += [*differences, *(named or ["None of the usual mistakes gives these answers."])]
    return Report(
        False, findings, mistakes, handed, given, right, cell, **_shown(case, part, cell or (0,) * right.ndim)
    )


def _try(function: Function, case: Case, arguments: dict[str, Any], parts: list[_Part]) -> _Trial:
    try:
        return _Trial(case, arguments, answers_of(function, arguments, [part.title for part in parts]))
    except NoAnswerError as problem:
        return _Trial(case, arguments, problem)


def _passes(trial: _Trial, parts: list[_Part]) -> bool:
    return isinstance(trial.outcome, list) and all(
        agrees(given, part.solve(trial.case)) for part, given in zip(parts, trial.outcome, strict=True)
    )


def _diagnose(trials: list[_Trial], at: int, part: _Part) -> list[tuple[str, ...]]:
    answers = [(each.case, each.outcome[at]) for each in trials if isinstance(each.outcome, list)]
    return explanations(answers, part.solve, part.slips)


def _shown(case: Case, part: _Part, cell: Cell) -> dict[str, Any]:
    """A report's working and stage."""
    # The loss is then the squared error, whose gradient is the one that the function was given.
    loss: dict[str, Any] = {"target": case.output() - np.asarray(case.gradient) / 2} if part.gradient else {}
    scene = Scene(case.x, [case.fields], title=f"The case with {case.news}", **loss)
    return {
        "working": scene.explain(0, cell, gradient=part.gradient),
        "stage": partial(scene.show, 0, cell, gradient=part.gradient),
    }
