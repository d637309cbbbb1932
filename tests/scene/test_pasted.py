import io
import json
import random
from contextlib import suppress

import numpy as np
import pytest

import convlens
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.scene.pasted import parse_matrix, parse_number, read_pasted
from tests.support.scenes import CASES

PASTED = json.loads((CASES / "pasted.json").read_text(encoding="utf-8"))
MISREAD = json.loads((CASES / "misread.json").read_text(encoding="utf-8"))
PASTED += [case for case in MISREAD if case["reader"] == "matrix"]
PLAIN = [[1, -2, 3], [4, 5, -6]]
HALVES = [[1.5, -2], [0.25, 4]]
CHANNELS = [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]

READINGS = [
    *(
        (text, PLAIN)
        for text in (
            "\n\n  1  -2   3 \n\n  4   5  -6\n\n",
            "1 -2 3\r4 5 -6",
            "1, -2, 3,\n4, 5, -6,",
            "1,\t-2,\t3\n4,\t5,\t-6",
            '"1","-2","3"\n"4","5","-6"',
            "1 -2 3;\n4 5 -6;",
            "1 -2 3; 4 5 -6",
            "1,-2,3;4,5,-6",
            "1\xa0–2\xa0+3\n4\xa05\xa0—6",
            "```csv\n1,-2,3\n4,5,-6\n```",
            "a,b,c\n-,%,(m)\n1,-2,3\n4,5,-6",
            "sep=;\n1;-2;3\n4;5;-6",
            "Kernel 1\n1 -2 3\n4 5 -6",
            "3x3 kernel (Sobel), version 2\n1 -2 3\n4 5 -6",
            "Weights (2, 3):\n1 -2 3\n4 5 -6\n\nSource: lecture 4",
            "# saved by numpy\n1.0e+00 -2.0e+00 3.0e+00\n4.0e+00 5.0e+00 -6.0E+00",
            ",,,\n,1,-2,3\n,4,5,-6\n,,,",
            "name,a,b,c\nfirst,1,-2,3\nsecond,4,5,-6",
            "\ta\tb\tc\nr1\t1\t-2\t3\nr2\t4\t5\t-6",
            ",0,1,2\n0,1,-2,3\n1,4,5,-6",
            ",a,b,c\n0,1,-2,3\n1,4,5,-6",
            "   0  1  2\n0  1 -2  3\n1  4  5 -6",
            "   a  b  c\n0  1 -2  3\n1  4  5 -6",
            "     [,1] [,2] [,3]\n[1,]    1   -2    3\n[2,]    4    5   -6",
            "| a | b | c |\n|---|:-:|--:|\n| 1 | -2 | 3 |\n| 4 | 5 | -6 |",
            "| 1 -2 3 |\n| 4 5 -6 |",
            "⎡1 -2 3⎤\n⎣4 5 -6⎦",
            "a  b  c\n5  1 -2  3\n7  4  5 -6",
            "     a  b  c\nx 1  1 -2  3\n  2  4  5 -6",
            "id,a,b,c\n1,1,-2,3\n2,4,5,-6",
            "\\begin{tabular}{lrrr}\n & 0 & 1 & 2 \\\\\n\\midrule\n0 & 1 & -2 & 3 \\\\\n1 & 4 & 5 & -6 \\\\",
            ">>> np.array([[1, -2, 3], [4, 5, -6]])\narray([[ 1, -2,  3],\n       [ 4,  5, -6]])",
            "nn.Parameter(torch.tensor([[1., -2., 3.], [4., 5., -6.]]))",
            "Sobel kernel\n1 -2 3\n4 5 -6",
            "A =\n\n     1    -2     3\n     4     5    -6\n",
            "2×3 Matrix{Int64}:\n 1  -2   3\n 4   5  -6",
            "1 & -2 & 3 \\\\\n4 & 5 & -6",
            "[1 -2 3\n 4 5 -6]",
            "[1, -2, 3]\n[4, 5, -6]",
            "[[1, -2,\n  3], [4, 5, -6,],]",
            "((1, -2, 3), (4, 5, -6))",
            "int k[2][3] = {{1, -2, 3}, {4, 5, -6}};",
            "{{1.0f, -2.f, 3}, {4, 5, -6}}",
            "k = np.array([[1, -2, 3],  # top [0]\n  [4, 5, -6]], dtype=np.float32)",
            "import numpy as np\n\nk = np.array([\n    [1, -2, 3],\n    [4, 5, -6],\n])",
            "```python\n[[1, -2, 3], [4, 5, -6]]\n```",
            "Out[3]: array([[1, -2, 3], [4, 5, -6]])",
            "[[np.float64(1.0), np.int64(-2), 3], [4, 5, -6]]",
            "Parameter containing:\ntensor([[1., -2., 3.], [4., 5., -6.]], requires_grad=True)",
            "tensor([[1., -2., 3.], [4., 5., -6.]], device='cuda:0',\n  grad_fn=<AddBackward0>)",
            "tf.Tensor(\n[[ 1 -2  3]\n [ 4  5 -6]], shape=(2, 3), dtype=int32)",
            "<tf.Tensor: shape=(2, 3), dtype=int32, numpy=\narray([[1, -2, 3], [4, 5, -6]], dtype=int32)>",
            "$$K = \\left[\\begin{array}{rrr} 1 & -2 & 3 \\\\ 4 & 5 & -6 \\\\ \\end{array}\\right]$$",
        )
    ),
    *(
        (text, HALVES)
        for text in (
            '"1,5",-2\n"0,25",4',
            "1,5 -2\n0,25 4",
            "1,500;-2\n0,250;4",
            "150%,-200%\n25%,400%",
            "1½ -2\n¼ 4",
            "np.array([[6, -8], [1, 16]]) / 4",
            "1/4 * [[6, -8], [1, 16]]",
            "(1/4) * np.array([[6, -8], [1, 16]])",
            "0.25*[6 -8; 1 16];",
            "\\frac{1}{4}\\begin{pmatrix}6&-8\\\\1&16\\end{pmatrix}",
            "\\begin{bmatrix}\\frac{3}{2} & -2\\\\[2pt] \\tfrac14 & 4\\end{bmatrix}",
        )
    ),
    ("1 2\n3 4\n\n5 6\n7 8", CHANNELS),
    ("Channel 1\n1 2\n3 4\nChannel 2\n5 6\n7 8", CHANNELS),
    ("Channel A\n1,2\n3,4\n\nChannel B\n5,6\n7,8", CHANNELS),
    (json.dumps([CHANNELS], indent=2), [CHANNELS]),
    ('"1,234.5",2\n3,"1,000"', [[1234.5, 2], [3, 1000]]),
    ("1.234,5;2\n3;4", [[1234.5, 2], [3, 4]]),
    ("0 1 2\n3 4 5", [[0, 1, 2], [3, 4, 5]]),
    ("1;2;3", [[1, 2, 3]]),
    ("[1, 2, 3]", [[1, 2, 3]]),
    ("(1, 2, 3)", [[1, 2, 3]]),
    ("weight\n1\n2", [[1], [2]]),
    ("7", [[7]]),
]

REFUSALS = [
    ("", "there are no numbers"),
    ("only words", "there are no numbers"),
    ("x 2\n3 4", "row 1, column 1 is not a number"),
    ("abc 2\n3 4\n5 6", "row 1, column 1 is not a number"),
    ("nan nan\n3 4", "row 1, column 1 is not a number"),
    ("1 2\nx y\n3 4", "row 2, column 1 is not a number"),
    ("1 2\nx y", "row 2, column 1 is not a number"),
    ("#N/A,2\n3,4", "row 1, column 1 is not a number"),
    ("1,2,\n4,5,6", "row 1, column 3 is empty"),
    ("a,b,c\n1,2,\n4,5,", "row 1, column 3 is empty"),
    (",2,3\n4,5,6", "row 1, column 1 is empty"),
    ("1\t\t3\n4\t5\t6", "row 1, column 2 is empty"),
    ("1 2\n3 1e999", "row 2, column 2 is not a number"),
    ("1/0 2", "row 1, column 1 is not a number"),
    ("1_0 2", "row 1, column 1 is not a number"),
    ("10² 2", "row 1, column 1 is not a number"),
    ("1,234\t2\n3\t4", "could be 1.234 or 1234"),
    ("1.234;0,5\n3;4", "could be 1.234 or 1234"),
    ("a,1,2\nb,3,4\nTotal,4,6", "looks like a total"),
    ("[[1, 2], [3]]", "row 2 has 1 value where row 1 has 2"),
    ("[[1, 2], [3, 4]", "never closed"),
    ("[[1, 2], 3]", "stands outside"),
    ("[[[1], [2]], [[3]]]", "block 2 has"),
    ("[[[[[1]]]]]", "more than 4"),
    ("np.array([[1, 2], [3, 4]]).T", "stands outside"),
    ("-np.array([[1, 2], [3, 4]])", "stands outside"),
    ("np.ones((3, 3))", "no numbers"),
    ("a = [[1, 2]]\nb = [[3, 4]]", "stands outside"),
    ("\\begin{bmatrix}1&2\\end{bmatrix}^T", "beside the matrix"),
    ("\\begin{bmatrix}1&\\cdots&2\\end{bmatrix}", "shortened"),
    ("[[1, 2], [3, 4]] // 2", "stands outside"),
    ("k = scale *\n[[1, 2]]", "stands outside"),
    ("[[1], [[2]]]", "nested unevenly"),
    ("[1, 2 -3]", "row 1, column 2 is not a number"),
    ("[0,5; 1,5]", "could be one column, or two"),
    ("[0.0625 0.1250 0.0625\n 0.1250 0.2500 0.1250]", "could be 2 rows, or one that is wrapped"),
    ("Row 1 1 2\nRow 2 3 4", "row 1, column 1 is not a number"),
    ("a b\n0 5 6\n1 7 8\n2 9 9", "could be a title, or a header"),
    ("Kernel\n1 2\n3 4\nBias\n5 6", "tables of different sizes"),
    (", , 1, 1\n\n     [,1]\n[1,]    1", "four axes"),
    ("1 2\n...\n3 4", "shortened"),
]


def read(text):
    return read_pasted(text.encode()).values.tolist()


def npy(array, **options):
    np.save(file := io.BytesIO(), array, **options)
    return file.getvalue()


@pytest.mark.parametrize("case", PASTED, ids=lambda case: case["form"])
def test_the_listed_forms(case):
    if "values" in case:
        assert read(case["text"]) == case["values"]
    else:
        with pytest.raises(SceneError) as refusal:
            read(case["text"])
        assert case["refused_because"] in str(refusal.value)


@pytest.mark.parametrize(
    "case", [each for each in MISREAD if each in PASTED and "values" in each], ids=lambda case: case["form"]
)
def test_margins_change_no_number(case):
    """A terminal pads the lines that are copied from it, and a document indents them."""
    lines = case["text"].split("\n")
    assert read("\n".join(f"{line} " for line in lines)) == case["values"]
    with suppress(SceneError):
        assert read("\n".join(f"    {line}" for line in lines)) == case["values"]


def test_matlab_with_a_factor_and_wrapped_columns():
    first, second = "  Columns 1 through 2\n\n  0.2345  0\n  -1.1  2\n\n", "  Column 3\n\n  0.0001\n  7\n"
    assert read(f"A =\n\n   1.0e+03 *\n\n{first}{second}") == [[234.5, 0, 0.1], [-1100, 2000, 7000]]
    for partial in (second, first + second[:-4], first + first, f"1 2\n{second}", f"{first}B =\n1 2"):
        with pytest.raises(SceneError, match="mat2str"):
            read(partial)


@pytest.mark.parametrize(("text", "values"), READINGS)
def test_their_kin(text, values):
    assert read(text) == values


@pytest.mark.parametrize(("text", "cause"), REFUSALS)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(SceneError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("1 2\n3 4", ()),
        ("k = torch.tensor([[1, 2]], dtype=torch.float32)", ()),
        ("Sobel\n,a,b\n0,1,2\n1,3,4", ("the title", "a header row", "the row labels")),
        ("Kernel 7\n1 2 3\nbias 0.5", ('the title "Kernel 7"', 'a note "bias 0.5"')),
        ("#1 2\n3 4", ('a comment "#1 2"',)),
        ("k = 1/9\n[[1, 2]]  # 3", ('the text "k = 1/9"', 'the text "# 3"')),
        (
            "".join(f"# {at}\n" for at in range(9)) + "1",
            (*(f'a comment "# {at}"' for at in range(6)), "3 more lines"),
        ),
    ],
)
def test_what_is_left_out_is_named(text, left_out):
    assert read_pasted(text.encode()).left_out == left_out


def test_python_warns_of_what_a_file_held_besides(tmp_path):
    (path := tmp_path / "m.csv").write_text(",a,b,c\n0,1,2,3\n1,4,5,6\n2,7,8,9\n")
    with pytest.warns(UserWarning, match="left out of the matrix: a header row, the row labels"):
        convlens.load("two-filters", input=path)


def test_whatever_numpy_prints_or_saves_reads_back():
    rng = np.random.default_rng(0)
    for _ in range(60):
        values = rng.integers(-999, 999, rng.integers(1, 5, rng.integers(2, 5))) / rng.choice([1, 8])
        values = np.tile(values, rng.choice([1, 8]))  # Long rows are wrapped.
        with np.printoptions(threshold=10_000):
            forms = [str(values).encode(), repr(values).encode(), str(values.tolist()).encode()]
        for content in (*forms, npy(values), npy(np.asfortranarray(values.astype(">f4")))):
            np.testing.assert_array_equal(parse_matrix(content), values, strict=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(np.array([{}]), allow_pickle=True), "not real numbers"),
        (npy(np.array([1j])), "not real numbers"),
        (npy(np.array([[1, np.nan]])), "NaN or infinity at row 0, column 1"),
        (npy(np.zeros((0, 3))), "none of them empty"),
        (npy(np.zeros((2, 2))).replace(b"(2, 2), }       ", b"(99999, 99999),}"), "ends before"),
        ("1,2".encode("utf-16"), "save as CSV UTF-8"),
        (b"1\n" * (LIMITS.pasted_rows + 1), "CONVLENS_MAX_PASTED_ROWS"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_files_that_cannot_be_used(content, cause):
    with pytest.raises(SceneError, match=cause):
        parse_matrix(content)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
def test_any_mutation_gives_values_or_a_message():
    rng = random.Random(1)
    texts = [case["text"] for case in PASTED] + [text for text, _ in READINGS + REFUSALS]
    seeds = [text.encode() for text in texts] + [npy(np.eye(2)), npy(np.arange(3, dtype="i2"))] * 10
    outcomes = set()
    for _ in range(8000):
        content = bytearray(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randint(0, len(content)), rng.choice(seeds)
            start = rng.randint(0, len(other))
            content[at : at + rng.randint(0, 3)] = other[start : start + rng.randint(0, 5)]
        try:
            values = read_pasted(bytes(content)).values
            assert values.ndim in (2, 3, 4) and values.size and np.isfinite(values).all(), content
            outcomes.add("values")
        except SceneError as error:
            assert 10 < len(str(error).encode()) < 400, content
            outcomes.add("message")
    assert outcomes == {"values", "message"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("−3", -3),
        (" - 3 ", -3),
        ("0,5", 0.5),
        ("0,125", 0.125),
        (".5", 0.5),
        ("1/2", 0.5),
        ("-1 / 8", -0.125),
        ("67%", 0.67),
        ("1,1 %", 0.011),
        ("1e−3", 0.001),
        ("≈1.234", 1.234),
        ("1,234,567", 1234567),
        ("13 456", 13456),
    ],
)
def test_one_number(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "x", "nan", "inf", "1e999", "1/0", "1 2", "--1", "1..2", "1" * 5000])
def test_what_is_not_one_number(text):
    with pytest.raises(SceneError):
        parse_number(text)


def test_a_comma_before_three_digits_is_thousands_only_in_a_count():
    assert parse_number("13,456", whole=True) == parse_number("13.456", whole=True) == 13456
    with pytest.raises(SceneError, match=r"could be 13\.456 or 13456"):
        parse_number("13,456")
