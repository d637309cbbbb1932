"""Reads a bank by the rules of Moodle's and Canvas's importers, and marks as those sites do."""

import csv
import io
import re
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile


class Choice(NamedTuple):
    low: float
    high: float
    right: bool
    feedback: str


class Imported(NamedTuple):
    category: str
    text: str
    # For each blank, its choices in order; or the texts that Canvas accepts.
    blanks: list
    working: str
    if_wrong: str = ""

    def choice(self, blank, typed):
        choices = self.blanks[blank]
        if isinstance(choices, set):
            return Choice(0, 0, typed in choices, "")
        matching = (each for each in choices if each.low - 1e-12 <= float(typed) <= each.high + 1e-12)
        return next(matching, Choice(0, 0, False, ""))

    def is_right(self, typed):
        return all(self.choice(*each).right for each in enumerate(typed))

    def feedback(self, typed):
        return unescape(self.if_wrong + " ".join(self.choice(*each).feedback for each in enumerate(typed)))


def _around(value, tolerance, right, feedback):
    return Choice(float(value) - float(tolerance), float(value) + float(tolerance), right, feedback)


def moodle(content):
    for question in ElementTree.fromstring(content):
        if question.get("type") == "category":
            category = question.findtext("category/text").removeprefix("convlens/")
            continue
        assert question.findtext("name/text")
        text = question.findtext("questiontext[@format='html']/text")
        if question.get("type") == "cloze":
            blanks = [_cloze(each) for each in re.findall(r"\{1:NUMERICAL:(.*?)\}", text)]
        else:
            assert question.get("type") == "numerical"
            blanks = [[*map(_numerical, question.iter("answer"))]]
        yield Imported(category, text, blanks, question.findtext("generalfeedback/text"))


def _numerical(answer):
    value, tolerance, feedback = map(answer.findtext, ("text", "tolerance", "feedback/text"))
    return _around(value, tolerance, {"100": True, "0": False}[answer.get("fraction")], feedback)


def _cloze(alternatives):
    found = (re.fullmatch(r"(=|%0%)(-?[\d.]+):([\d.]+)#(.*)", each) for each in alternatives.split("~"))
    return [_around(each[2], each[3], each[1] == "=", each[4]) for each in found]


def qti(content):
    archive = ZipFile(io.BytesIO(content))
    resource = ElementTree.fromstring(archive.read("imsmanifest.xml")).find(".//{*}resource")
    assert resource.get("type") == "imsqti_xmlv1p2"
    root = ElementTree.fromstring(archive.read(resource.find("{*}file").get("href")))
    for element in root.iter():
        element.tag = element.tag.removeprefix("{http://www.imsglobal.org/xsd/ims_qtiasiv1p2}")
    idents = [each.get("ident") for each in (*root.iter("item"), *root.iter("section"))]
    assert len(idents) == len(set(idents))
    for group in root.findall("assessment/section/section"):
        assert group.findtext("selection_ordering/selection/selection_number") == "1"
        for item in group.iter("item"):
            text = item.findtext("presentation/material/mattext")
            feedback = {each.get("ident"): each.findtext(".//mattext") for each in item.iter("itemfeedback")}
            working, if_wrong = feedback["general_fb"], feedback["general_incorrect_fb"]
            yield Imported(group.get("title"), text, list(_canvas_blanks(item, text)), working, if_wrong)


def _canvas_blanks(item, text):
    """Canvas takes every answer that it finds as right, whatever score the file gives it."""
    kind = item.findtext(".//qtimetadatafield[fieldlabel='question_type']/fieldentry")
    if kind == "numerical_question":
        bounds = [(each.findtext("vargte"), each.findtext("varlte")) for each in item.findall(".//or/and")]
        yield [Choice(float(low), float(high), True, "") for low, high in bounds]
        return
    assert kind == "fill_in_multiple_blanks_question"
    for blank in item.iter("response_lid"):
        assert text.count(f"[{blank.get('ident').removeprefix('response_')}]") == 1
        yield {each.text for each in blank.findall("render_choice//mattext")}


def spreadsheet(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
