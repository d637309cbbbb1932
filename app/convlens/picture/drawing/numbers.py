"""How numbers print: exactly when they are short, and marked as rounded when they are not."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from convlens.scene.tensor import Array

# Binary rounding error, relative to the numbers that went into a value. It is not shown.
ROUNDING = 1e-13
_EXACT_DECIMALS = 6
_EXACT_CHARACTERS = 8
# A larger tensor is judged by a sample and its extremes.
_READ_WHOLE, _SAMPLE = 200, 48


class Printed(NamedTuple):
    text: str
    exact: bool
    value: float

    @property
    def marked(self) -> str:
        """For a number that stands alone."""
        return self.text if self.exact else f"≈{self.text}"

    @property
    def spoken(self) -> str:
        """For a sentence."""
        return self.text if self.exact else f"about {self.text}"

    @property
    def bracketed(self) -> str:
        """After an operator."""
        return f"({self.text})" if self.text.startswith("−") else self.text

    @property
    def full(self) -> str:
        return repr(self.value).replace("-", "−")


@lru_cache(maxsize=4096)
def printed(value: float, decimals: int | None = None, noise: float = 0.0) -> Printed:
    """`decimals` applies only if the value must be rounded. Differences within `noise` are not real."""
    size = abs(value)
    if size < 1e12:
        short = round(size, _EXACT_DECIMALS)
        if abs(size - short) <= max(noise, size * ROUNDING / 10):
            text = f"{short:.{_EXACT_DECIMALS}f}".rstrip("0").rstrip(".")
            if len(text) <= _EXACT_CHARACTERS or "." not in text:
                return Printed(_signed(text, value), True, value)
    if decimals is None and size >= 0.001:
        decimals = min(4, decimals_for(size) + (size < 1))
    if decimals is None or decimals > 4 or size >= 1e7:
        digits, power = f"{size:.1e}".split("e")
        text = f"{digits.removesuffix('.0')}e{int(power)}"
        return Printed(_signed(text.replace("-", "−"), value), float(text) == size, value)
    return Printed(_signed(f"{size:.{decimals}f}", value), False, value)


@lru_cache(maxsize=4096)
def printed_single(value: float, decimals: int | None = None, noise: float = 0.0) -> Printed:
    """A float32 is a short decimal if it is the float32 nearest to one, as a weight of 0.29 is."""
    short = round(value, min(4, 2 if decimals is None else decimals))
    if abs(short) < 100 and float(np.float32(short)) == value:
        return printed(short)
    return printed(value, decimals, noise)


def decimals_for(size: float) -> int:
    """Enough decimals for two or three significant digits; more than 4 means powers of ten."""
    return sum(size < bound for bound in (1000, 100, 0.2, 0.02, 0.002))


def shortened(number: Printed, letters: int) -> Printed:
    """Rounded further, if it must be, to so many characters."""
    if len(number.text) <= letters:
        return number
    size = abs(number.value)
    digits, power = f"{size:.0e}".split("e")
    texts = [
        *(f"{size:.{decimals}f}" for decimals in range(4, -1, -1)),
        f"{digits}e{int(power)}".replace("-", "−"),
    ]
    signed = [_signed(text, number.value) for text in texts]
    return Printed(next((text for text in signed if len(text) <= letters), signed[-1]), False, number.value)


def relation(numbers: Iterable[Printed]) -> str:
    """An equals sign only where a reader can check it from what is printed."""
    return "=" if all(number.exact for number in numbers) else "≈"


def _signed(text: str, value: float) -> str:
    return f"−{text}" if value < 0 and text.strip("0.") else text


Printer = Callable[[float, int | None, float], Printed]


class Notation:
    """One way to print all of a tensor's values, and the largest of them for the colour scale."""

    def __init__(
        self, values: Array, noise: float = 0.0, printer: Printer | None = None, *, of_gradient: bool = False
    ) -> None:
        self.of_gradient = of_gradient
        self.print = printer or (printed_single if values.dtype == np.float32 else printed)
        low, high = float(values.min()), float(values.max())
        self.limit = max(-low, high)
        self.noise = noise
        sample = values.flat[:: 1 if values.size <= _READ_WHOLE else values.size // _SAMPLE | 1].tolist()
        self.sample = sorted({*sample, low, high}, key=abs)
        self.decimals = decimals_for(abs(self.sample[len(self.sample) * 9 // 10]))
        self.is_whole = all(value % 1 == 0 for value in self.sample)
        texts = [self(value).text for value in self.sample]
        # The sample may miss a value with the largest's digits, a sign and decimals as well.
        if values.size > _READ_WHOLE and 1e-3 < self.limit < 1e7:
            texts.append(
                f"{-self.limit if low < 0 else self.limit:.{0 if self.is_whole else min(2, self.decimals)}f}"
            )
        self.widest = max(texts, key=len)

    def __call__(self, value: float) -> Printed:
        return self.print(value, self.decimals, self.noise)

    def times(self, other: "Notation") -> "Notation":
        """The notation for products of this tensor's values with another's."""
        mine, theirs = (
            [*each.sample[:: len(each.sample) // 8 + 1], each.sample[-1]] for each in (self, other)
        )
        with np.errstate(over="ignore"):
            products = np.nan_to_num(np.outer(mine, theirs))
        return Notation(
            products, min(self.noise * other.limit, 1e-9), self.print, of_gradient=self.of_gradient
        )
