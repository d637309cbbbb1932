"""Reads class labels in the forms that people have them."""

import ast
import csv
import json
import re
from itertools import dropwhile
from typing import Any

from convlens.errors import SceneError

_LONGEST = 200
_SYNSET = re.compile(r"^n\d{8}[\s,;:]+")
_NUMBERED = re.compile(r"""["']?([0-9]{1,9})["']?(\s*[:,;\t=]\s*|[.)]\s+|\s+)(\S.*)""")
_FENCE_OR_COMMENT = re.compile(r"^(```|// ).*$", re.MULTILINE)
_NAME_HEADING = re.compile(r"name|label|class|category", re.IGNORECASE)
_ID_HEADING = re.compile(r"(?<![a-z])(id|idx|index)\b|label|class", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ufffe\uffff\ud800-\udfff]")


def decode_labels(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise SceneError("the labels file is not UTF-8 text; save it as UTF-8, or paste its lines") from None


def read_labels(text: str) -> list[str]:
    """One a line (perhaps after a number or synset), one row, or a JSON or Python list or dict."""
    text = _FENCE_OR_COMMENT.sub("", text.removeprefix("\ufeff")).strip()
    literal = re.sub(r"^\w+\s*=\s*(?=[\[{(])", "", text)
    is_literal = re.match(r"""[\[{(]\s*(["'\[\]{}]|[0-9]+\s*[,:])""", literal)
    found = _from_data(_parsed(literal)) if is_literal else _from_table(text) or _from_lines(text)
    labels = [_UNPRINTABLE.sub("", " ".join(_SYNSET.sub("", each).split())) for each in found]
    for number, label in enumerate(labels):
        if not 0 < len(label) <= _LONGEST:
            fault = f"is longer than {_LONGEST} characters" if label else "is empty"
            raise SceneError(f"the label of class {number} {fault}")
    return labels


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise SceneError(
                f"the labels start like a list or a dict, but are not a whole one: {error}"
            ) from None


def _from_data(data: Any) -> list[str]:
    if isinstance(data, dict):
        # A Hugging Face config, or a list under one name.
        inner = data.get("id2label") or (next(iter(data.values())) if len(data) == 1 else None)
        if isinstance(inner, dict | list):
            return _from_data(inner)
        # Names are text, even those of numbered folders: {"1": 0} is a class_to_idx, and {0: 1} is not.
        if all(isinstance(key, str) and isinstance(value, int) for key, value in data.items()):
            return _in_order([(value, key) for key, value in data.items()])
        if all(re.fullmatch("[0-9]{1,9}", str(key)) for key in data):
            return _in_order([(int(key), _name(value)) for key, value in data.items()])
        if all(re.fullmatch(r"n\d{8}", str(key)) for key in data):
            return [_name(data[key]) for key in sorted(data)]
    if isinstance(data, list | tuple):
        return [_name(each) for each in data]
    raise SceneError(
        'the labels should be a list, or map each class\'s number to its name, as in {"0": "cat"}'
    )


def _name(value: Any) -> str:
    """Keras gives [synset, name]."""
    name = value[-1] if isinstance(value, list | tuple) and value else value
    if not isinstance(name, str | int):
        raise SceneError("each label should be a piece of text")
    return str(name)


def _from_table(text: str) -> list[str] | None:
    """A spreadsheet with a header, a column of class numbers and a column of names, in any order."""
    for separator in "\t;,":
        try:
            rows = [
                row for row in csv.reader(text.splitlines(keepends=True), delimiter=separator) if any(row)
            ]
        except csv.Error:
            continue
        # A title above the header has fewer cells.
        rows = list(dropwhile(lambda row: sum(map(bool, row)) < 2, rows))
        if len(rows) < 3 or len({len(row) for row in rows}) > 1:
            continue
        columns = [(heading, cells) for heading, *cells in zip(*rows, strict=True)]
        numbered = [
            each for each in columns if all(re.fullmatch(r" *[0-9]{1,9}([.,]0)? *", cell) for cell in each[1])
        ]
        named = [each for each in columns if each not in numbered and _NAME_HEADING.search(each[0])]
        if numbered and named and not numbered[0][0].strip()[:1].isdigit():
            # pandas writes its own row numbers first, under no heading.
            _, cells = max(numbered, key=lambda each: (bool(_ID_HEADING.search(each[0])), bool(each[0])))
            numbers = (int(float(cell.replace(",", "."))) for cell in cells)
            return _in_order(list(zip(numbers, named[0][1], strict=True)))
    return None


def _from_lines(text: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip(" \t,;")]
    if len(lines) == 1:
        separator = next((each for each in "\t;," if each in lines[0]), " ")
        try:
            return [
                each for each in next(csv.reader(lines, delimiter=separator, skipinitialspace=True)) if each
            ]
        except csv.Error as error:
            raise SceneError(f"the labels cannot be read: {error}") from None
    matches = [_NUMBERED.fullmatch(line) for line in lines]
    # Lines above the first numbered one are a title or a header.
    rows = matches[next((at for at, match in enumerate(matches[:4]) if match), 0) :]
    numbered = [match for match in rows if match]
    if len(numbered) == len(rows) > 1:
        # "1 euro, 2 euro" are labels; "0 cat, 1 dog" and "1: cat, 2: dog" are numbered.
        bare = all(not match[2].strip(" ") for match in numbered)
        counted = sorted(int(match[1]) for match in numbered) == list(range(len(numbered)))
        # "0 fingers, 1 finger, 2 fingers" need their numbers to tell them apart.
        distinct = len({match[3].removesuffix("s") for match in numbered}) > len(numbered) / 2
        if not bare or (counted and distinct):
            return _in_order([(int(match[1]), _unquoted(match[3])) for match in numbered])
    return [_unquoted(line) for line in lines]


def _unquoted(label: str) -> str:
    label = label.rstrip(",; \t")
    return label[1:-1] if len(label) > 1 and label[0] == label[-1] and label[0] in "\"'" else label


def _in_order(pairs: list[tuple[int, str]]) -> list[str]:
    """The numbers may start at 0 or at 1."""
    pairs.sort()
    first = 1 if pairs and pairs[0][0] == 1 else 0
    for expected, (number, _) in enumerate(pairs, first):
        if number != expected:
            fault = f"have number {number} twice" if 0 <= number < expected else f"skip number {expected}"
            raise SceneError(f"the labels {fault}")
    return [name for _, name in pairs]
