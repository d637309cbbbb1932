import json

import pytest

from convlens.errors import SceneError
from convlens.scene.pasted.labels import decode_labels, read_labels
from tests.support.scenes import CASES

MISREAD = json.loads((CASES / "misread.json").read_text(encoding="utf-8"))
FORMS = [
    "cat\ntin can\ndog",
    "\ufeffcat\r\n\r\n tin can \r\ndog\r\n",
    "cat, tin can, dog",
    "cat;tin can;dog",
    "cat\ttin can\tdog",
    '"cat",\n"tin can",\n"dog"',
    '["cat", "tin can", "dog"]',
    "classes = ('cat', 'tin can',\n 'dog',)",
    '{"2": "dog", "0": "cat", "1": "tin can"}',
    "{0: 'cat',\n 1: 'tin can',\n 2: 'dog'}",
    '{"0": ["n01440764", "cat"], "1": ["n01443537", "tin can"], "2": ["n01484850", "dog"]}',
    '{"dog": 2, "cat": 0, "tin can": 1}',
    '{"architectures": ["Net"], "id2label": {"0": "cat", "1": "tin can", "2": "dog"}}',
    '{"labels": ["cat", "tin can", "dog"]}',
    "n01440764 cat\nn01443537 tin can\nn01484850 dog",
    "0 cat\n1 tin can\n2 dog",
    "1: cat\n2: tin can\n3: dog",
    "name;id;note\ncat;0.0;x\ntin can;1.0;y\ndog;2.0;z",
    '```json\n// the classes\n["cat", "tin can", "dog"]\n```',
    'id,name\n0,cat\n1,"tin\ncan"\n2,dog',
    "1. cat\n2. tin can\n3. dog",
    'My classes\nid,name\n2,dog\n0,cat\n1,"tin can"',
]


@pytest.mark.parametrize("text", FORMS)
def test_labels_as_people_have_them(text):
    assert read_labels(decode_labels(text.encode())) == ["cat", "tin can", "dog"]


@pytest.mark.parametrize("case", [case for case in MISREAD if case["reader"] == "labels"])
def test_numbers_that_are_names_and_numbers_that_are_not(case):
    assert read_labels(case["text"]) == case["values"]


@pytest.mark.parametrize(
    "labels",
    [
        ["0", "1", "2"],
        ["1 euro", "2 euro"],
        ["tench, Tinca tinca", "goldfish"],
        ["[blank]", "a"],
        ["0.5", "1.5"],
        [],
    ],
)
def test_labels_that_only_look_like_another_form(labels):
    assert read_labels("\n".join(labels)) == labels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('["cat", "dog"', "not a whole one"),
        ("[" * 5000, "not a whole one"),
        ('{"0": "cat", "2": "dog"}', "skip number 1"),
        ("0: cat\n0: dog", "number 0 twice"),
        ('["cat", ""]', "class 1 is empty"),
        ('["cat", {"a": 1}]', "piece of text"),
        ('{"a": "b", "c": "d"}', "should be a list"),
        ("a\n" + "b" * 300, "class 1 is longer"),
    ],
)
def test_labels_that_cannot_be_read(text, cause):
    with pytest.raises(SceneError, match=cause):
        read_labels(text)


def test_a_file_in_another_encoding_is_named_as_such():
    with pytest.raises(SceneError, match="UTF-8"):
        decode_labels("café".encode("utf-16"))
