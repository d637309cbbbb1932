"""A room as its lecturer and phones reach it over REST."""

import json
from dataclasses import dataclass

import httpx
from playwright.sync_api import expect

PHONE = {
    "viewport": {"width": 390, "height": 844},
    "has_touch": True,
    "is_mobile": True,
    "user_agent": "Mozilla/5.0 Mobile",
}


@dataclass
class Room:
    """With an asynchronous client, each call is awaited."""

    client: httpx.Client | httpx.AsyncClient
    code: str
    key: str
    url: str

    @property
    def path(self):
        return f"api/v1/rooms/{self.code}"

    def steer(self, action, **fields):
        return self.client.post(f"{self.path}/{action}", json={"key": self.key, **fields})

    def answer(self, voter, answer, **fields):
        return self.client.post(f"{self.path}/answer", json={"voter": voter, "answer": answer, **fields})


def events(stream):
    """Each server-sent event's name and data."""
    name = None
    for line in stream.iter_lines():
        field, _, value = line.partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, json.loads(value)


def typed(values):
    return [f"{value:.4f}".rstrip("0").rstrip(".") for value in values]


def slip(question, name):
    """What a student who makes this mistake types."""
    return typed(next(each.values for each in question.mistakes if each.name == name))


def open_room(wall, address):
    """Presents a page and presses Q. The dialog stays open."""
    wall.goto(f"{address}{'&' if '?' in address else '?'}present=1")
    wall.locator(".projector-tools").wait_for(state="attached")
    wall.keyboard.press("q")
    return wall.locator(".door .room-code").inner_text()


def send(phone, answer):
    expect(phone.locator(".following .ballot")).to_be_visible()
    phone.get_by_role("textbox").fill(str(answer))
    phone.get_by_role("button", name="Send").tap()
    expect(phone.locator("#own")).to_contain_text("You answered")
