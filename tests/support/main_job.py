"""The main job, as a check that a deployed server is whole."""

import io
import re

import httpx
import numpy as np
from PIL import Image

from tests.support.scenes import WORKED


def do_main_job(url):
    """Returns the address of a scene that needs the server's store."""
    scene, outputs = WORKED["whole-network"]["scene"], WORKED["whole-network"]["outputs"]
    with httpx.Client(base_url=url, timeout=60) as client:

        def post(route, **options):
            return client.post(f"api/v1/{route}", **options).raise_for_status()

        assert np.allclose(post("forward", json=scene).json()["layers"][-1]["output"], outputs[-1])
        for path in ("", "?scene=digits", "course", "practice", "workbench", "docs"):
            page = client.get(path).raise_for_status()
            for asset in re.findall(r'(?:src|href)="(/[^"]+\.(?:js|css|svg))"', page.text):
                client.get(page.url.join(asset)).raise_for_status()
        for kind in ("png", "gif"):
            figure = post(f"figure?format={kind}", json={**scene, "layer": 2})
            assert Image.open(io.BytesIO(figure.content)).format == kind.upper()
        photo = io.BytesIO()
        Image.linear_gradient("L").save(photo, "PNG")
        image = post("images", files={"file": photo.getvalue()}).json()["id"]
        link = post("links", json={"input": {"image": image}, "layers": scene["layers"][:3]}).json()["url"]
        assert "data-stage" in client.get(link).raise_for_status().text
        return link
