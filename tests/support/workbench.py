"""Drives the workbench: over HTTP as its page does, and in a browser as a visitor does."""

import html
import json
import re
from urllib.parse import parse_qs, urlsplit

from convlens.scene.keeping.links import scene_token
from convlens.scene.schema import read_scene
from tests.support.stage import centre_of

BUSY = ".busy"


class Bench:
    """Follows one scene through its edits. `opened` is the scene and run behind the latest token."""

    def __init__(self, app, client):
        self.services, self.client = app.state.services, client

    async def start(self, scene, layer=0):
        token = scene if isinstance(scene, str) else scene_token(read_scene(scene), self.services.store)
        self.cell = None
        self._read(await self.client.get("/workbench", params={"scene": token, "layer": layer}))
        self.opened = await self.services.open(self.token)
        return self

    async def send(self, do, body="", **fields):
        cursor = {"scene": self.token, "layer": self.layer} | ({"cell": self.cell} if self.cell else {})
        reply = await self.client.post(
            "/workbench/edit",
            params=cursor | {"do": do} | fields,
            content=body,
            headers={"Accept": "application/json"},
        )
        if reply.is_success:
            self._read(reply)
            self.opened = await self.services.open(self.token)
        return reply

    async def edit(self, do, body="", **fields):
        reply = await self.send(do, body, **fields)
        assert "Convlens-Scene" in reply.headers, reply.text
        return self.opened.run

    async def refusal(self, do, body="", **fields):
        reply = await self.send(do, body, **fields)
        assert reply.status_code == 422
        return reply.json()["detail"]

    async def answers(self, body, **fields):
        """What the page offers for a paste that could mean two things."""
        return (await self.send("paste", body, **fields)).json()["answers"]

    async def numbers(self, **target):
        cursor = {"scene": self.token, "layer": self.layer}
        return (await self.client.get("/workbench/numbers", params=cursor | target)).raise_for_status().text

    def _read(self, reply):
        self.page = reply.raise_for_status().text
        if reply.headers["Content-Type"] == "application/json":
            self.token = reply.headers.get("Convlens-Scene", self.token)
            return
        self.token, state = re.search(r"""data-token="(.*?)" data-state='(.*?)'""", self.page).groups()
        self.layer, self.cell = json.loads(state)["layer"], re.search(r'data-cell="(.*?)"', self.page)[1]
        self.note = html.unescape(re.search(r'id="note".*?>(.*?)<', self.page)[1])
        self.fixes = [html.unescape(each) for each in re.findall(r'data-do="fix" value="(.*?)"', self.page)]


def open_bench(page, scene=None, **cursor):
    query = "&".join(f"{name}={value}" for name, value in ({"scene": scene} | cursor).items() if value)
    page.goto(f"/workbench?{query}")
    page.wait_for_selector("[data-workbench=ready]")


def settled(page):
    page.wait_for_selector(BUSY, state="detached")


def slow_network(page, latency_ms=120):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Network.enable")
    conditions = {"offline": False, "latency": latency_ms, "downloadThroughput": -1, "uploadThroughput": -1}
    devtools.send("Network.emulateNetworkConditions", conditions)


def click_cell(page, locator, row, column):
    page.mouse.click(*centre_of(locator, row, column))


def paste(page, text):
    """Through the real clipboard."""
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.keyboard.press("ControlOrMeta+v")


def drop(page, point, name, kind, content):
    page.evaluate(
        """([[clientX, clientY], name, type, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name, {type}));
            const where = {clientX, clientY, bubbles: true, cancelable: true};
            const event = new DragEvent("drop", {dataTransfer, ...where});
            document.elementFromPoint(clientX, clientY).dispatchEvent(event);
        }""",
        [point, name, kind, list(content)],
    )


def token_of(page):
    """The scene that the address bar names."""
    return parse_qs(urlsplit(page.evaluate("location.href")).query)["scene"][0]
