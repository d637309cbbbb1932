"""Two replicas behind a real nginx, under a sub-path, with the configuration that the docs give.

python -m tests.checks.proxy   (needs nginx on the PATH)
"""

import re
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
from playwright.sync_api import expect

from convlens.course.practice import ask
from tests.support.header import menu_item
from tests.support.main_job import do_main_job
from tests.support.rooms import PHONE, open_room, send, slip
from tests.support.server import chromium, free_port, running_server
from tests.support.stage import at, centre_of, grid

DOCS = Path(__file__).parents[2] / "docs" / "deploy.md"
PAGES = ("course", "practice?topic=landing", "worksheet", "draw", "models", "docs")
INSPECTORS = ("overview", "why", "wiring", "counts", "share", "export")


def start_nginx(stack, folder, port, replicas):
    block = re.search(r"```nginx\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S)[1]
    block = block.replace("listen 80;", f"listen 127.0.0.1:{port};")
    for documented, replica in zip((":8001;", ":8002;"), replicas, strict=True):
        block = block.replace(documented, f":{replica.port};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    block += "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    block += f"log_format replica $upstream_addr; access_log {folder}/access replica;"
    config = folder / "nginx.conf"
    config.write_text(f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ {block} }}")
    nginx = subprocess.Popen(["nginx", "-e", "stderr", "-c", config])
    stack.callback(nginx.wait)
    stack.callback(nginx.terminate)
    time.sleep(1)


def browse(page, url):
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    page.goto(f"{url}/?scene=whole-network&cell=1,3,3")
    page.keyboard.press("ArrowRight")
    at(page, 1, (0, 0, 0))
    menu_item(page, "Share").click()
    expect(page.locator("dialog input").first).to_have_value(re.compile(f"^{url}/"))
    page.goto(f"{url}/workbench?scene=channels-add")
    page.mouse.click(*centre_of(grid(page, "kernel", 0), 0, 0))
    page.keyboard.type("7\n")
    expect(page.locator("[data-value]")).to_have_text("10")
    for path in (*PAGES, *(f"{name}?scene=digits" for name in INSPECTORS)):
        page.goto(f"{url}/{path}", wait_until="networkidle")
        links = page.locator("a[href], form[action]").evaluate_all(
            "all => all.map(a => new URL(a.getAttribute('href') ?? a.getAttribute('action'), location).href)"
        )
        faults += [link for link in links if link.startswith("http://127.0.0.1") and not link.startswith(url)]
    assert faults == [], faults


def hold_a_room(browser, url, replicas):
    """Both replicas serve it, and then the first stops in the middle of a question."""
    wall, phones = browser.new_page(), [browser.new_page(**PHONE) for _ in range(3)]
    code = open_room(wall, f"{url}/?scene=two-filters&cell=0,0,1")
    expect(wall.get_by_role("dialog")).to_contain_text(f"{url.partition('://')[2]}/room")

    def click_and_see(selector):
        wall.keyboard.press("PageDown")
        for page in (wall, *phones):
            expect(page.locator(selector)).to_be_visible(timeout=15_000)

    for phone in phones:
        phone.goto(f"{url}/room/{code}")
        at(phone, 0, (0, 0, 1))
    expect(wall.get_by_role("dialog")).to_contain_text("3 phones")
    wall.keyboard.press("Escape")
    click_and_see("[data-cell='0,0,2'][data-beat='0']")

    # Each replica directly, so that neither can be left out by chance.
    path, key = f"/cnn/api/v1/rooms/{code}", wall.evaluate("JSON.parse(sessionStorage['convlens.room']).key")
    for one, other in (replicas, replicas[::-1]):
        with httpx.stream("GET", f"{one.url}{path}/events", timeout=10) as stream:
            httpx.post(f"{other.url}{path}/place", json={"key": key, "address": f"/course?{one.port}"})
            assert any(f"/cnn/course?{one.port}" in line for line in stream.iter_lines())

    wall.goto(f"{url}/practice?topic=channels&seed=3&present=1")
    mistaken = slip(ask("channels", 3), "relu_before_sum")[0]
    send(phones[0], mistaken)
    replicas[0].process.terminate()
    replicas[0].process.wait()
    for phone in phones[1:]:
        send(phone, mistaken)
    expect(wall.locator(".turnout")).to_contain_text("3 answers")
    click_and_see(".mistake-bar:has-text('100%'):has-text('ReLU comes before the sum')")


with ExitStack() as stack:
    folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
    url = f"http://127.0.0.1:{port}/cnn"
    settings = {"CONVLENS_PUBLIC_URL": url}
    replicas = [stack.enter_context(running_server(folder / "data", environment=settings)) for _ in "ab"]
    start_nginx(stack, folder, port, replicas)
    link = do_main_job(f"{url}/")
    browser = stack.enter_context(chromium())
    browse(browser.new_page(), url)
    assert len(set((folder / "access").read_text().split())) == 2, "one replica did all the work"
    hold_a_room(browser, url, replicas)
    for _ in range(4):
        httpx.get(link).raise_for_status()
print("Two replicas serve every page and a room under /cnn, and one carries on without the other.")
