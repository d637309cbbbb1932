"""The printed sums are worked out again from the text alone."""

import math
import re

import numpy as np
import pytest

import convlens
from convlens.engine.catalogue import LAYER_TYPES
from tests.export.test_figures import EXAMPLES

FUNCTIONS = {
    "max": lambda *cells: max(cells),
    "exp": math.exp,
    "sqrt": math.sqrt,
    "ReLU": lambda x: max(0, x),
}
FUNCTIONS |= {"Tanh": math.tanh, "Sigmoid": lambda x: 1 / (1 + math.exp(-x))}
FUNCTIONS |= {
    "Leaky_ReLU": lambda x: max(x, 0.01 * x),
    "SiLU": lambda x: x / (1 + math.exp(-x)),
    "Hard_sigmoid": lambda x: min(1, max(0, x / 6 + 0.5)),
    "Hard_swish": lambda x: x * min(1, max(0, x / 6 + 0.5)),
    "GELU": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
    "ELU": lambda x: x if x > 0 else math.expm1(x),
    "PReLU": lambda x: max(x, x / 4),
    "Logarithm": math.log,
    "Clip": lambda x: min(6, max(0, x)),
}
PLAIN = [("−", "-"), ("×", "*"), ("÷", "/"), ("√", "sqrt"), (r"\^", "**")]
LATEX = [
    (r"\\\\\n  &\\quad", ""),
    (r"\{\\cdot\}10\^\{(-?\d+)\}", r"e\1"),
    (r"\^\{(.*?)\}", r"**(\1)"),
    (r"\\sqrt\{(.*?)\}", r"sqrt(\1)"),
    (r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)"),
    (r"\\operatorname\{(.*?)\}", r"\1"),
    (r"\\left|\\right", ""),
    (r"\\times", "*"),
    (r"\\exp", "exp"),
    (r"\\approx", "≈"),
    (r"\\text\{.*?\}\\quad &", "label  "),
    (r" \\\\$", ""),
]


def equations(text, rewrites):
    """Each line's working, relation and result, but for those that hold matrices or words."""
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    lines = re.findall(r"^\S.*?  +([^\[\\\n]+) ([=≈]) (\S+)$", text, re.MULTILINE)
    return [line for line in lines if not re.search(" of |Leaky", line[0])]


def check_equations(lines):
    for working, relation, result in lines:
        worked = eval(re.sub(r"(?<=[a-z])[ ~](?=[A-Za-z])", "_", working), FUNCTIONS)
        largest = max(abs(float(each)) for each in re.findall(r"\d[\d.]*(?:e-?\d+)?", working))
        slack = 1e-9 if relation == "=" else 0.002 + 0.006 * max(largest, abs(worked))
        assert worked == pytest.approx(float(result), abs=slack), working


@pytest.mark.parametrize("example", [*EXAMPLES, "digits"])
def test_every_line_holds(example):
    scene, rng, checked = convlens.load(example), np.random.default_rng(6), 0
    for name, output in scene.run().items():
        for _ in range(3):
            cell = tuple(rng.integers(output.shape))
            explanation = scene.explain(name, cell)
            plain, latex = equations(explanation.text, PLAIN), equations(explanation.latex, LATEX)
            assert [line[1:] for line in plain] == [line[1:] for line in latex]
            check_equations(plain + latex)
            checked += len(plain)
            # A convolution goes on to its activation, as it does on the stage.
            (line,) = re.findall(r"^Output .*", explanation.text, re.MULTILINE)
            last = float(line.split()[-1].replace("−", "-"))
            assert last == pytest.approx(output[cell], rel=0.05, abs=1e-4)
    assert checked


def test_a_convolution_as_it_is_written_by_hand():
    layer = {"type": "conv", "weights": [[1, -1], [0.5, 2]], "bias": [0.1]}
    explanation = convlens.Scene([[0.2, 3], [-4, 1]], [layer]).explain()
    assert explanation.text.splitlines()[2:] == [
        "Products  [0.2   3]  ⊙  [  1  −1]  =  [0.2  −3]",
        "          [ −4   1]     [0.5   2]     [ −2   2]",
        "Sum       0.2 + (−3) + (−2) + 2 = −2.8",
        "Bias      0.1",
        "Output    −2.8 + 0.1 = −2.7",
    ]
    assert r"\odot \begin{bmatrix} 1 & -1 \\ 0.5 & 2 \end{bmatrix}" in explanation.latex
    assert explanation.latex.isascii()


def test_padding_is_no_candidate_for_the_largest():
    scene = convlens.Scene([[-3, -1]], [{"type": "max_pool", "kernel": 2, "padding": 1, "stride": 1}])
    assert scene.explain(0, (0, 0, 1)).text.endswith("max(−3, −1) = −1\n")


@pytest.mark.parametrize("kind", ["silu", "hard_swish", "hard_sigmoid", "leaky_relu", "clip", "log"])
def test_the_other_activations(kind):
    assert kind in LAYER_TYPES
    explanation = convlens.Scene([0.5], [{"type": kind}]).explain()
    assert "(0.5)" in explanation.text
    assert float(explanation.text.split()[-1].replace("−", "-")) == pytest.approx(explanation.value, abs=1e-4)


def test_a_name_is_no_latex():
    name = r"<script> a&b_1 \input{x} 5% $"
    scene = convlens.Scene([1], [{"type": "relu", "name": name}, {"type": "add", "from": ["input", name]}])
    escaped = r"\textless{}script\textgreater{} a\&b\_1 \textbackslash{}input\{x\} 5\% \$"
    assert escaped in scene.explain(1).latex
    heading, *rest = scene.explain(0).latex.splitlines()
    assert heading.startswith("%") and name in heading and "script" not in "".join(rest)


def test_text_has_the_channels_and_the_activation_of_the_stage():
    scene = convlens.load("tiny-vgg")
    text = scene.figure("txt", 2, (0, 5, 5), channel=9).decode()
    stage = scene.figure("svg", 2, (0, 5, 5), channel=9).decode()
    assert re.findall(r"^Sum (\d+)", text, re.MULTILINE) == re.findall(r">(?:\+ )?ch (\d+)<", stage) != []
    assert text.splitlines()[-1].startswith("ReLU")
