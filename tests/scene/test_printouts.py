"""Random arrays, printed by the libraries themselves, read back whole."""

import re

import numpy as np
import pandas as pd
import pytest

from convlens.errors import SceneError
from convlens.scene.pasted import read_pasted

INDEXES = {
    "from 0": lambda count: pd.RangeIndex(count),
    "from 1": lambda count: pd.RangeIndex(1, count + 1),
    "filtered": lambda count: pd.Index(np.arange(count)[::-1] * 7 + 3),
    "floats": lambda count: pd.Index(np.arange(count) / 2 - 1),
    "words": lambda count: pd.Index([f"r{at}" for at in range(count)]),
    "phrases": lambda count: pd.Index([f"row {at}" for at in range(count)]),
    "dates": lambda count: pd.date_range("2020-01-01", periods=count),
    "named": lambda count: pd.RangeIndex(count, name="row"),
}
COLUMNS = {
    "numbered": lambda count: range(count),
    "letters": lambda count: list("abcdefghijklmnopqrstuvwxyz"[:count]),
    "phrases": lambda count: [f"tap {at}" for at in range(count)],
}


def read(text):
    return read_pasted(text.encode())


def random_values(rng, shape, places=3):
    """Numbers that `places` decimals print exactly."""
    whole = rng.integers(rng.choice([-999, -9, 0]), rng.choice([2, 10, 999]), shape)
    return whole if rng.random() < 0.3 else whole / 10.0 ** rng.integers(0, places + 1)


def as_torch(values, width):
    """PyTorch's layout: four decimals, commas, and every line set in under "tensor("."""
    body = np.array2string(values, width, 4, separator=", ", prefix="tensor(", floatmode="fixed")
    return f"Parameter containing:\ntensor({body},\n       grad_fn=<ConvolutionBackward0>)"


def as_markdown(frame):
    rows = [["", *frame.columns], ["--:"] * (frame.shape[1] + 1), *frame.itertuples()]
    return "\n".join("| " + " | ".join(f"{cell!s:>4}" for cell in row) + " |" for row in rows)


def test_whatever_numpy_and_torch_print_reads_back():
    rng = np.random.default_rng(0)
    for _ in range(250):
        places, width = rng.choice([2, 4, 8]), rng.choice([40, 75, 75, 120])
        shape = (*rng.integers(1, 4, rng.integers(0, 4)), rng.integers(1, 30))
        values = random_values(rng, shape, min(places, 4))
        with np.printoptions(linewidth=width, precision=places, threshold=10_000):
            texts = [str(values), repr(values), as_torch(values, width), str(values.tolist())]
        for text in texts:
            try:
                pasted = read(text)
            except SceneError as error:
                # Wrapped evenly at an unusual width, a vector is also how MATLAB writes a matrix.
                assert "one that is wrapped" in str(error), text
                assert text is texts[0] and values.ndim == 1 and width != 75, text
            else:
                assert (pasted.values.tolist(), pasted.left_out) == (np.atleast_2d(values).tolist(), ()), text


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("index", INDEXES)
def test_whatever_pandas_prints_reads_back(index, columns):
    rng = np.random.default_rng(1)
    for _ in range(8):
        values = random_values(rng, (rng.integers(1, 13), rng.choice([1, 2, 3, 8, 20])))
        frame = pd.DataFrame(values, INDEXES[index](len(values)), COLUMNS[columns](values.shape[1]))
        width = int(rng.choice([40, 80, 200]))
        with pd.option_context("display.width", width, "display.max_columns", None):
            texts = [str(frame), frame.to_string(), frame.to_string(line_width=width, show_dimensions=True)]
        texts += [frame.to_csv(), frame.to_csv(sep="\t"), as_markdown(frame)]
        for text in texts:
            pasted = read(text)
            assert pasted.values.tolist() == values.tolist(), text
            assert {"a header row", "the row labels"} <= set(pasted.left_out), text
        series = frame.iloc[:, 0]
        assert read(str(series)).values.tolist() == values[:, :1].tolist(), series


def test_a_shortened_printout_is_refused():
    rng = np.random.default_rng(2)
    for shape in [(2000,), (40, 40), (3, 400), (400, 3), (400, 1), (12, 10, 10), (8, 8, 5, 5)]:
        values = random_values(rng, shape)
        with np.printoptions(threshold=100):
            texts = [str(values), repr(values), as_torch(values, 80)]
        if values.ndim < 3:
            texts.append(str(pd.Series(values) if values.ndim == 1 else pd.DataFrame(values)))
        for text in texts:
            with pytest.raises(SceneError, match="shortened"):
                read(text)


def test_a_number_added_anywhere_is_used_or_named_or_refused():
    rng = np.random.default_rng(3)
    for _ in range(25):
        values = random_values(rng, rng.integers(2, 5, 2))
        frame = pd.DataFrame(values)
        for text in (
            str(values),
            repr(values),
            as_torch(values, 80),
            frame.to_csv(header=False, index=False),
        ):
            gaps = [0, len(text), *(gap.start() for gap in re.finditer(r"[\s,()\[\]]", text))]
            for at in rng.choice(gaps, 8):
                extra = rng.choice([" 4242 ", "\n4242\n", "\nbias 4242\n", " # 4242\n", "\nx = 4242\n"])
                changed = text[:at] + extra + text[at:]
                try:
                    pasted = read(changed)
                except SceneError:
                    continue
                used = 4242 in pasted.values or np.array_equal(pasted.values, values * 4242)
                assert used or "4242" in "".join(pasted.left_out), changed
