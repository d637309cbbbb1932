"""Writes a bank in each site's own format."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from markupsafe import Markup, escape

from convlens.course.homework.entry import Answer, Blank, Entry, Table, identifier, plain
from convlens.course.practice import TOPICS
from convlens.course.practice.worksheet import chosen_topics, different_items
from convlens.limits import LIMITS
from convlens.templating import TEMPLATES

# Each topic's questions, by its name.
Bank = dict[str, list[Entry]]


class Format(NamedTuple):
    title: str
    suffix: str
    media_type: str
    write: Callable[[Bank], bytes]


def bank_file(kind: str, topics: Sequence[str], seed: int, variants: int) -> bytes:
    """`variants` different questions for each topic, or for every topic if none is named."""
    chosen = chosen_topics(topics or [*TOPICS])
    LIMITS.require("questions", variants * len(chosen), "the bank would have {} questions")
    bank = {
        topic: [
            Entry(f"{TOPICS[topic].title}, variant {number}", item.question)
            for number, item in enumerate(different_items(topic, variants, "bank", seed), 1)
        ]
        for topic in chosen
    }
    return FORMATS[kind].write(bank)


def _xml(template: str, **context: object) -> bytes:
    shared = {"topics": TOPICS, "plain": plain, "identifier": identifier}
    return TEMPLATES.get_template(f"homework/{template}.xml").render(shared | context).encode()


def _moodle(bank: Bank) -> bytes:
    return _xml("moodle", bank=bank, cloze=lambda blanks: [*map(_cloze, blanks)])


def _cloze(blank: Blank) -> Markup:
    """One blank of Moodle's "embedded answers" question."""
    choices = (
        f"{'=' if each.right else '%0%'}{plain(each.value)}:{plain(each.tolerance)}#"
        + re.sub("[~}]", lambda found: f"&#{ord(found[0])};", str(escape(each.feedback)))
        for each in blank.answers
    )
    return Markup(f"{{1:NUMERICAL:{'~'.join(choices)}}}")


def _qti(bank: Bank) -> bytes:
    """Canvas gives full marks to every answer that a question lists, so only feedback names mistakes."""
    name = identifier([entry.identifier for entries in bank.values() for entry in entries])
    files = {
        "imsmanifest.xml": _xml("manifest", name=name),
        f"{name}/{name}.xml": _xml("qti", name=name, bank=bank, spellings=_spellings, markers=_markers),
    }
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for path, content in files.items():
            archive.writestr(ZipInfo(path), content, ZIP_DEFLATED)
    return packed.getvalue()


def _markers(blanks: list[Blank]) -> list[str]:
    return [f"[blank{number}]" for number, _ in enumerate(blanks, 1)]


def _spellings(answer: Answer) -> list[str]:
    """Where there are several blanks, Canvas compares text."""
    rounded = (f"{answer.value:.{places}f}" for places in range(5))
    texts = [text for text in rounded if abs(float(text) - answer.value) < (answer.tolerance or 1e-9)]
    texts += [re.sub(r"^(-?)0\.", r"\1.", text) for text in texts]
    texts += [text.replace(".", ",") for text in texts]
    texts += [text.replace("-", "−") for text in texts]
    return [*dict.fromkeys(texts)]


def _csv(bank: Bank) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(
        ("topic", "name", "question", "given", "blanks", "answer", "tolerance", "mistakes", "working")
    )
    for topic, entries in bank.items():
        for entry in entries:
            right = [blank.answers[0] for blank in entry.blanks]
            cells = (
                topic,
                entry.name,
                entry.question.prompt,
                "\n\n".join(map(_typed_out, entry.tables)),
                "; ".join(blank.label for blank in entry.blanks),
                "; ".join(plain(each.value) for each in right).replace("-", "−"),
                plain(max(each.tolerance for each in right)),
                "\n".join(entry.slips.values()),
                "\n".join(entry.question.working),
            )
            # A spreadsheet would run a cell that starts as a formula does.
            rows.writerow(re.sub(r"^(?=[-+=@\s])", "'", cell) for cell in cells)
    # Excel reads UTF-8 only after this mark.
    return text.getvalue().encode("utf-8-sig")


def _typed_out(table: Table) -> str:
    return "\n".join([table.description, *(" ".join(cell.text for cell in row) for row in table.rows)])


FORMATS = {
    "moodle": Format("Moodle", ".xml", "application/xml", _moodle),
    "qti": Format("Canvas", ".zip", "application/zip", _qti),
    "csv": Format("Spreadsheet", ".csv", "text/csv", _csv),
}
