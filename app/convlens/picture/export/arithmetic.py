"""A step's arithmetic, line by line, as plain text or LaTeX."""

from collections.abc import Sequence

import numpy as np

from convlens.engine.geometry import EMPTY
from convlens.engine.layers.conv import ConvStep
from convlens.engine.layers.head import DenseStep, FlattenStep, SoftmaxStep
from convlens.engine.layers.merge import MergeStep
from convlens.engine.layers.pointwise import ActivationStep, BatchNormStep
from convlens.engine.layers.pool import MaxStep, MeanStep
from convlens.engine.network import INPUT
from convlens.picture.drawing.numbers import Printed, printed, relation
from convlens.picture.export.options import Subject
from convlens.picture.export.typeset import Latex, PlainText, Typesetter
from convlens.picture.views import view_of
from convlens.scene.tensor import Array
from convlens.words import counted

# A longer sum names its largest terms and then "the other N", so that it still closes.
_MOST_TERMS = 12
_MOST_CHANNELS = 4
_LARGEST_MATRIX = 7
_MOST_CELLS = _LARGEST_MATRIX**2


def plain_text(subject: Subject) -> str:
    return _Working(subject, PlainText()).written()


def latex(subject: Subject) -> str:
    return _Working(subject, Latex()).written()


class _Working:
    def __init__(self, subject: Subject, out: Typesetter) -> None:
        self.subject, self.out, self.layers = subject, out, subject.run.network.layers
        self.view = view_of(subject.run, subject.layer)
        self.step = subject.run.step(subject.layer, subject.cell)
        self.value = self.shown(self.step.value)

    def written(self) -> str:
        subject, step, out = self.subject, self.step, self.out
        match step:
            case ConvStep():
                self.conv(step)
            case MaxStep() | MeanStep():
                self.pool(step)
            case DenseStep():
                self.dense(step)
            case SoftmaxStep():
                self.softmax(step)
            case BatchNormStep():
                self.batch_norm(step)
            case MergeStep():
                self.merge(step)
            case ActivationStep():
                given = self.shown(step.input)
                self.equation(
                    "Output", out.call(self.layers[subject.layer].title, given), [given], self.value
                )
            case FlattenStep():
                source = f"{self.layers[subject.layer].feed.name}{list(step.source)}"
                self.equation("Output", out.words(source), [], self.value)
            case _:
                self.equation("Value", out.words(f"input{list(step.cell)}"), [], self.value)
        owner = "Input" if subject.layer == INPUT else f"Layer {subject.layer} ({subject.layer_name})"
        return out.finish(f"{owner}, cell {list(step.cell)}")

    def shown(self, value: float) -> Printed:
        """Text has room for a digit or two more than the picture does."""
        return printed(value, 4 if 0.001 <= abs(value) < 10 else None, self.view.notation.noise)

    def all_shown(self, values: Array) -> list[Printed]:
        return [self.shown(value) for value in values.ravel().tolist()]

    def equation(self, label: str, working: str, used: Sequence[Printed], result: Printed) -> None:
        self.out.line(label, working, relation([*used, result]), result)

    def add_up(self, label: str, terms: Sequence[Printed], result: Printed) -> None:
        self.equation(label, self.out.total(terms), terms, result)

    def add_cells(self, label: str, cells: Array, result: Printed, noun: str) -> None:
        if cells.size <= _MOST_CELLS:
            self.add_up(label, self.all_shown(cells), result)
        else:
            self.equation(label, self.out.words(f"sum of {counted(cells.size, noun)}"), [], result)

    def conv(self, step: ConvStep) -> None:
        layer, terms = self.layers[self.subject.layer], []
        listed, others = _largest(step.sums, _MOST_CHANNELS)
        alone = len(step.sums) == 1 and not step.bias
        for slot in listed:
            name = self.view.channel_name(layer.feed.number, step.first_channel + slot)
            label = f"Channel {name}" if layer.feed.shape[0] > 1 else "Products"
            if max(step.products.shape[1:]) <= _LARGEST_MATRIX:
                window, kernel, products = (
                    [self.all_shown(row) for row in each[slot]]
                    for each in (step.windows, step.kernels, step.products)
                )
                sign = relation(each for row in window + kernel + products for each in row)
                self.out.matrices(label, window, kernel, sign, products)
            terms.append(self.value if alone else self.shown(float(step.sums[slot])))
            label = "Output" if alone else f"Sum {name}" if layer.feed.shape[0] > 1 else "Sum"
            self.add_cells(label, step.products[slot], terms[-1], "product")
        if others.size:
            terms.append(self.shown(float(others.sum())))
            self.out.line(f"Other {others.size}", self.out.number(terms[-1]))
        if not alone:
            self.with_bias(terms, step.bias)

    def with_bias(self, terms: list[Printed], bias: float) -> None:
        if bias:
            terms = [*terms, self.shown(bias)]
            self.out.line("Bias", self.out.number(terms[-1]))
        self.add_up("Output", terms, self.value)

    def pool(self, step: MaxStep | MeanStep) -> None:
        out = self.out
        if isinstance(step, MeanStep):
            total = self.shown(step.sum)
            self.add_cells("Sum", step.window, total, "cell")
            self.equation("Output", out.over(out.number(total), str(step.count)), [total], self.value)
            return
        cells = step.window[np.ix_(np.not_equal(step.rows, EMPTY), np.not_equal(step.columns, EMPTY))]
        if cells.size <= _MOST_CELLS:
            self.equation("Output", out.call("max", *self.all_shown(cells)), [], self.value)
        else:
            self.equation("Output", out.words(f"largest of {counted(cells.size, 'cell')}"), [], self.value)

    def dense(self, step: DenseStep) -> None:
        listed, others = _largest(step.products, _MOST_TERMS)
        terms = self.all_shown(step.products[listed])
        for entry, product in zip(listed, terms, strict=True):
            factors = [self.shown(float(each[entry])) for each in (step.inputs, step.weights)]
            self.equation(f"Entry {entry}", self.out.product(*factors), factors, product)
        if others.size:
            terms.append(self.shown(float(others.sum())))
            self.out.line(f"Other {others.size}", self.out.number(terms[-1]))
        self.with_bias(terms, step.bias)

    def softmax(self, step: SoftmaxStep) -> None:
        out, (own,) = self.out, step.cell
        listed, _ = _largest(step.exponentials, _MOST_TERMS)
        listed = sorted({*listed, own})
        terms = self.all_shown(step.exponentials[listed])
        shift, temperature = self.shown(step.shift), self.shown(step.temperature)
        for entry, exponential in zip(listed, terms, strict=True):
            logit = self.shown(float(step.logits[entry]))
            power = out.number(logit) + f" − {out.term(shift)}" * bool(step.shift)
            if step.temperature != 1:
                power = out.over(power, out.number(temperature))
            label = self.view.class_name(entry) or f"Entry {entry}"
            self.equation(label, out.exp(power), [logit, shift, temperature], exponential)
        share, total = terms[listed.index(own)], self.shown(step.sum)
        if (others := np.delete(step.exponentials, listed)).size:
            terms.append(self.shown(float(others.sum())))
            out.line(f"Other {others.size}", out.number(terms[-1]))
        self.add_up("Sum", terms, total)
        self.equation("Output", out.over(out.number(share), out.number(total)), [share, total], self.value)

    def batch_norm(self, step: BatchNormStep) -> None:
        out = self.out
        given, mean, variance, epsilon, normalised, scale, shift = self.all_shown(
            np.array(
                [step.input, step.mean, step.variance, step.epsilon, step.normalised, step.scale, step.shift]
            )
        )
        working = out.over(
            f"{out.number(given)} − {out.term(mean)}", out.root(out.total([variance, epsilon]))
        )
        self.equation("Normalised", working, [given, mean, variance, epsilon], normalised)
        working = f"{out.product(normalised, scale)} + {out.term(shift)}"
        self.equation("Output", working, [normalised, scale, shift], self.value)

    def merge(self, step: MergeStep) -> None:
        out, terms = self.out, [self.shown(operand.value) for operand in step.operands]
        for operand, term in zip(step.operands, terms, strict=True):
            label = "Output" if step.operation == "concat" else "From"
            self.equation(label, out.words(f"{operand.name}{list(operand.cell)}"), [], term)
        if step.operation != "concat":
            working = out.total(terms) if step.operation == "add" else out.product(*terms)
            self.equation("Output", working, terms, self.value)


def _largest(terms: Array, most: int) -> tuple[list[int], Array]:
    """The indexes of the terms to write out, in order, and the terms that are left."""
    most += len(terms) == most + 1
    listed = sorted(np.argsort(-np.abs(terms), kind="stable")[:most].tolist())
    return listed, np.delete(terms, listed)
