"""The sum behind a count, in words and with its numbers filled in."""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

from convlens.engine.geometry import Axis


class Formula(NamedTuple):
    """As in: Parameters, "filters × (weights of one + bias)", "2 × (1 × 3 × 3 + 1)", 20."""

    label: str
    rule: str
    numbers: str
    value: int | str

    @classmethod
    def product(cls, label: str, rule: str, *factors: int) -> "Formula":
        return cls(label, rule, joined(factors), prod(factors))

    @property
    def result(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:,}"

    @property
    def sum(self) -> str:
        """The numbers with their result, or the result alone where there is nothing to work out."""
        return self.result if self.numbers in ("", self.result) else f"{self.numbers} = {self.result}"


Formulas = dict[str, Formula]


def joined(numbers: Iterable[int], sign: str = " × ") -> str:
    return sign.join(f"{number:,}" for number in numbers)


def size_formulas(rows: tuple[str, str, int], columns: tuple[str, str, int]) -> Formulas:
    """Each direction gives its rule, its numbers and its size."""
    if rows == columns:
        return {"size": Formula("Output size", *rows)}
    return {"rows": Formula("Output rows", *rows), "columns": Formula("Output columns", *columns)}


def span_term(axis: Axis) -> tuple[str, str]:
    if axis.dilation == 1:
        return "kernel", f"{axis.kernel}"
    return "(dilation × (kernel − 1) + 1)", f"({axis.dilation} × ({axis.kernel} − 1) + 1)"


def padding_term(before: int, after: int, sign: str) -> tuple[str, str]:
    if before == after:
        return f"{sign} 2 × padding", f"{sign} 2 × {before}"
    return f"{sign} padding before {sign} after", f"{sign} {before} {sign} {after}"
