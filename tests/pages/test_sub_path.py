import re

import httpx
import pytest

from convlens.settings import Settings
from convlens.web.app import create_app


@pytest.mark.anyio
@pytest.mark.parametrize("passed_on", ["/cnn", ""], ids=["kept", "stripped"])
async def test_a_proxy_may_keep_or_strip_the_sub_path(tmp_path, passed_on):
    app = create_app(Settings(data_dir=tmp_path, public_url="https://school.example/cnn/"))
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        addresses = re.findall(r'(?:src|href)="(/[^"]*)"', (await client.get(f"{passed_on}/")).text)
        assert {address[:5] for address in addresses} == {"/cnn/"}
        script = next(address for address in addresses if address.endswith("main.js"))
        assert (await client.get(passed_on + script.removeprefix("/cnn"))).status_code == 200
        assert (await client.get(f"{passed_on}/openapi.json")).json()["servers"] == [{"url": "/cnn"}]
        link = await client.post(f"{passed_on}/api/v1/links", json={"input": [1]})
        assert link.json()["url"].startswith("https://school.example/cnn/?scene=")
