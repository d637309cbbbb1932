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

from tests.support.header import menu_item
from tests.support.main_job import do_main_job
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


with ExitStack() as stack:
    folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
    url = f"http://127.0.0.1:{port}/cnn"
    settings = {"CONVLENS_PUBLIC_URL": url}
    replicas = [stack.enter_context(running_server(folder / "data", environment=settings)) for _ in "ab"]
    start_nginx(stack, folder, port, replicas)
    link = do_main_job(f"{url}/")
    browse(stack.enter_context(chromium()).new_page(), url)
    assert len(set((folder / "access").read_text().split())) == 2, "one replica did all the work"
    replicas[0].process.terminate()
    replicas[0].process.wait()
    for _ in range(4):
        httpx.get(link).raise_for_status()
print("Two replicas serve every page under /cnn, and one carries on without the other.")
