"""Two ways to write a line of arithmetic: plain text and LaTeX."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from convlens.engine.terms import ShortSum
from convlens.picture.drawing.numbers import printed
from convlens.scene.tensor import Array
from convlens.words import counted

Matrix = list[list[str]]

# More numbers than this are named, and not listed.
_LARGEST_MATRIX = 7
_MOST_CELLS = _LARGEST_MATRIX**2
# About how many digits and signs fit beside a label on a page of the article class.
_LINE = 56
_LATEX_LETTERS = {
    **{letter: f"\\{letter}" for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class Typesetter(ABC):
    """Collects lines. A line gets "=" only if every number that was printed for it is exact."""

    times: str

    def __init__(self, noise: float = 0.0) -> None:
        self.lines: list[tuple[str, str]] = []
        self._noise, self._exact = noise, True

    def number(self, value: float) -> str:
        """Text has room for a digit or two more than the picture does."""
        shown = printed(float(value) + 0.0, 4 if 0.001 <= abs(value) < 10 else None, self._noise)
        self._exact &= shown.exact
        return shown.text

    def term(self, value: float) -> str:
        """A number that follows an operator."""
        text = self.number(value)
        return f"({text})" if text[0] in "−-" else text

    def product(self, *factors: float) -> str:
        return f" {self.times} ".join(map(self.term, factors))

    def total(self, terms: Iterable[float]) -> str:
        first, *rest = terms
        return self.added([self.number(first), *map(self.term, rest)])

    def weighted(self, inputs: Array, weights: Array) -> str:
        return self.added([self.product(*pair) for pair in zip(inputs.flat, weights.flat, strict=True)])

    def cells(self, cells: Array, noun: str) -> str:
        """Their sum."""
        return (
            self.total(cells.flat)
            if cells.size <= _MOST_CELLS
            else self.words(f"sum of {counted(cells.size, noun)}")
        )

    def largest(self, cells: Array) -> str:
        many = self.words(f"largest of {counted(cells.size, 'cell')}")
        return self.call("max", *cells.flat) if cells.size <= _MOST_CELLS else many

    def added(self, terms: Sequence[str]) -> str:
        return " + ".join(terms)

    def call(self, name: str, *arguments: float) -> str:
        return f"{name}({', '.join(map(self.number, arguments))})"

    def words(self, words: str) -> str:
        return words

    def relation(self) -> str:
        """The sign for the numbers printed since it was last asked for."""
        exact, self._exact = self._exact, True
        return "=" if exact else "≈"

    def equals(self, working: str, result: float) -> str:
        text = self.number(result)
        return f"{working} {self.relation()} {text}"

    def line(self, label: str, working: str, result: float) -> None:
        self.lines.append((label, self.equals(working, result)))

    def close(
        self, label: str, terms: ShortSum, bias: float | None, result: float, extra: str = "Bias"
    ) -> None:
        """Adds up the terms that already have their lines, with the others and the bias."""
        rest = {f"Other {terms.left_out}": terms.others} if terms.left_out else {}
        if bias:
            rest[extra] = bias
        self.lines += ((name, self.number(value)) for name, value in rest.items())
        self.line(label, self.total([*terms.amounts, *rest.values()]), result)

    def matrices(self, label: str, window: Array, kernel: Array, products: Array) -> None:
        if max(window.shape) <= _LARGEST_MATRIX:
            texts = [[[*map(self.number, row)] for row in each] for each in (window, kernel, products)]
            self._matrices(label, texts, self.relation())

    @abstractmethod
    def over(self, above: str, below: str) -> str: ...

    @abstractmethod
    def root(self, under: str) -> str: ...

    @abstractmethod
    def power(self, base: str, exponent: float) -> str: ...

    @abstractmethod
    def exp(self, power: str) -> str: ...

    @abstractmethod
    def _matrices(self, label: str, matrices: list[Matrix], relation: str) -> None: ...

    @abstractmethod
    def finish(self, heading: str) -> str: ...


class PlainText(Typesetter):
    times = "×"

    def over(self, above: str, below: str) -> str:
        return f"({above}) ÷ {below}" if " " in above else f"{above} ÷ {below}"

    def root(self, under: str) -> str:
        return f"√({under})"

    def power(self, base: str, exponent: float) -> str:
        return f"({base})^{self.term(exponent)}"

    def exp(self, power: str) -> str:
        return f"exp({power})"

    def _matrices(self, label: str, matrices: list[Matrix], relation: str) -> None:
        if self.lines:
            self.lines.append(("", ""))
        for number, (left, middle, right) in enumerate(zip(*map(_aligned, matrices), strict=True)):
            signs = ("⊙", relation) if number == (len(matrices[0]) - 1) // 2 else "  "
            self.lines.append(("" if number else label, f"{left}  {signs[0]}  {middle}  {signs[1]}  {right}"))

    def finish(self, heading: str) -> str:
        width = max(len(label) for label, _ in self.lines)
        return (
            "\n".join((heading, "", *(f"{label:{width}}  {line}".rstrip() for label, line in self.lines)))
            + "\n"
        )


class Latex(Typesetter):
    """An align* environment, which needs only amsmath."""

    times = r"\times"

    def number(self, value: float) -> str:
        return re.sub(r"e(.+)", r"{\\cdot}10^{\1}", super().number(value).replace("−", "-"))

    def added(self, terms: Sequence[str]) -> str:
        per_line = max(1, _LINE * len(terms) // sum(len(term) + 3 for term in terms))
        lines = (" + ".join(terms[at : at + per_line]) for at in range(0, len(terms), per_line))
        return " \\\\\n  &\\quad + ".join(lines)

    def call(self, name: str, *arguments: float) -> str:
        return super().call(rf"\operatorname{{{name.replace(' ', '~')}}}", *arguments)

    def words(self, words: str) -> str:
        return rf"\text{{{''.join(_LATEX_LETTERS.get(letter, letter) for letter in words)}}}"

    def over(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def root(self, under: str) -> str:
        return rf"\sqrt{{{under}}}"

    def power(self, base: str, exponent: float) -> str:
        return f"({base})^{{{self.number(exponent)}}}"

    def exp(self, power: str) -> str:
        return rf"\exp\left({power}\right)"

    def relation(self) -> str:
        return "=" if super().relation() == "=" else r"\approx"

    def _matrices(self, label: str, matrices: list[Matrix], relation: str) -> None:
        left, middle, right = (
            r"\begin{bmatrix} " + r" \\ ".join(map(" & ".join, each)) + r" \end{bmatrix}" for each in matrices
        )
        columns = (column for matrix in matrices for column in zip(*matrix, strict=True))
        is_wide = sum(max(map(len, column)) + 2 for column in columns) > _LINE
        gap = " \\\\\n  &\\quad " if is_wide else "\n  "
        self.lines.append((label, f"{left}\n  \\odot {middle}{gap}{relation} {right}"))

    def finish(self, heading: str) -> str:
        body = " \\\\\n".join(
            rf"{self.words(label)}\quad & {line.replace('−', '-')}" for label, line in self.lines
        )
        return f"% {' '.join(heading.split())}\n\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def _aligned(matrix: Matrix) -> list[str]:
    width = max(len(text) for row in matrix for text in row)
    return ["[" + " ".join(text.rjust(width) for text in row) + "]" for row in matrix]
