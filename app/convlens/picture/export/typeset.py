"""Two ways to write a line of arithmetic: plain text and LaTeX."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from convlens.picture.drawing.numbers import Printed

Matrix = Sequence[Sequence[Printed]]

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
    """Collects lines. `relation` is "=" or "≈" throughout."""

    times: str

    def __init__(self) -> None:
        self.lines: list[str] = []

    def number(self, value: Printed) -> str:
        return value.text

    def term(self, value: Printed) -> str:
        """A number that follows an operator."""
        return f"({self.number(value)})" if value.text.startswith("−") else self.number(value)

    def product(self, *factors: Printed) -> str:
        return f" {self.times} ".join(map(self.term, factors))

    def total(self, terms: Sequence[Printed]) -> str:
        return self.added([self.number(terms[0]), *map(self.term, terms[1:])])

    def added(self, terms: Sequence[str]) -> str:
        return " + ".join(terms)

    def call(self, name: str, *arguments: Printed) -> str:
        return f"{name}({', '.join(map(self.number, arguments))})"

    def words(self, words: str) -> str:
        return words

    @abstractmethod
    def over(self, above: str, below: str) -> str: ...

    @abstractmethod
    def root(self, under: str) -> str: ...

    @abstractmethod
    def exp(self, power: str) -> str: ...

    @abstractmethod
    def line(self, label: str, working: str, relation: str = "", result: Printed | None = None) -> None: ...

    @abstractmethod
    def matrices(
        self, label: str, window: Matrix, kernel: Matrix, relation: str, products: Matrix
    ) -> None: ...

    @abstractmethod
    def finish(self, heading: str) -> str: ...


class PlainText(Typesetter):
    times = "×"

    def __init__(self) -> None:
        super().__init__()
        self._labels: list[str] = []

    def over(self, above: str, below: str) -> str:
        return f"({above}) ÷ {below}" if " " in above else f"{above} ÷ {below}"

    def root(self, under: str) -> str:
        return f"√({under})"

    def exp(self, power: str) -> str:
        return f"exp({power})"

    def line(self, label: str, working: str, relation: str = "", result: Printed | None = None) -> None:
        self._labels.append(label)
        self.lines.append(f"{working} {relation} {result.text}" if result else working)

    def matrices(self, label: str, window: Matrix, kernel: Matrix, relation: str, products: Matrix) -> None:
        if self.lines:
            self.line("", "")
        rows = zip(*map(_aligned, (window, kernel, products)), strict=True)
        for number, (left, middle, right) in enumerate(rows):
            signs = ("⊙", relation) if number == (len(window) - 1) // 2 else "  "
            self.line("" if number else label, f"{left}  {signs[0]}  {middle}  {signs[1]}  {right}")

    def finish(self, heading: str) -> str:
        width = max(map(len, self._labels))
        rows = (
            f"{label:{width}}  {line}".rstrip() for label, line in zip(self._labels, self.lines, strict=True)
        )
        return "\n".join((heading, "", *rows)) + "\n"


class Latex(Typesetter):
    """An align* environment, which needs only amsmath."""

    times = r"\times"

    def number(self, value: Printed) -> str:
        return re.sub(r"e(.+)", r"{\\cdot}10^{\1}", value.text.replace("−", "-"))

    def added(self, terms: Sequence[str]) -> str:
        per_line = max(1, _LINE * len(terms) // sum(len(term) + 3 for term in terms))
        lines = (" + ".join(terms[at : at + per_line]) for at in range(0, len(terms), per_line))
        return " \\\\\n  &\\quad + ".join(lines)

    def call(self, name: str, *arguments: Printed) -> str:
        return super().call(rf"\operatorname{{{name.replace(' ', '~')}}}", *arguments)

    def words(self, words: str) -> str:
        return rf"\text{{{''.join(_LATEX_LETTERS.get(letter, letter) for letter in words)}}}"

    def over(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def root(self, under: str) -> str:
        return rf"\sqrt{{{under}}}"

    def exp(self, power: str) -> str:
        return rf"\exp\left({power}\right)"

    def line(self, label: str, working: str, relation: str = "", result: Printed | None = None) -> None:
        ending = f" {_sign(relation)} {self.number(result)}" if result else ""
        self.lines.append(rf"{self.words(label)}\quad & {working.replace('−', '-')}{ending}")

    def matrices(self, label: str, window: Matrix, kernel: Matrix, relation: str, products: Matrix) -> None:
        left, middle, right = map(self._matrix, (window, kernel, products))
        columns = (column for matrix in (window, kernel, products) for column in zip(*matrix, strict=True))
        is_wide = sum(max(len(each.text) for each in column) + 2 for column in columns) > _LINE
        gap = " \\\\\n  &\\quad " if is_wide else "\n  "
        self.line(label, f"{left}\n  \\odot {middle}{gap}{_sign(relation)} {right}")

    def _matrix(self, matrix: Matrix) -> str:
        rows = r" \\ ".join(" & ".join(map(self.number, row)) for row in matrix)
        return rf"\begin{{bmatrix}} {rows} \end{{bmatrix}}"

    def finish(self, heading: str) -> str:
        body = " \\\\\n".join(self.lines)
        return f"% {' '.join(heading.split())}\n\\begin{{align*}}\n{body}\n\\end{{align*}}\n"


def _sign(relation: str) -> str:
    return "=" if relation == "=" else r"\approx"


def _aligned(matrix: Matrix) -> list[str]:
    texts = [[each.text for each in row] for row in matrix]
    width = max(len(text) for row in texts for text in row)
    return ["[" + " ".join(text.rjust(width) for text in row) + "]" for row in texts]
