"""Every page that can be opened on a scene, found from the routes so that a new one is never left out."""

from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from convlens.web.app import ROUTERS

_NOT_ABOUT_A_SCENE = ("/api", "/course", "/practice", "/worksheet")
_MUST_OPEN = {"/", "/frames", "/workbench", "/overview", "/why", "/wiring", "/counts", "/share", "/export"}
_OPTIONS = {"layer": 0, "start": 0, "count": 2, "framework": "pytorch", "tensor": "weights"}


def large_scene(side, seed):
    layers = [{"type": "conv", "filters": 1, "kernel": 3}, {"type": "relu"}]
    return carried_token(read_scene({"input": {"shape": [1, side, side], "seed": seed}, "layers": layers}))


def page_requests(token):
    """Each page's path and query."""
    paths = [route.path for router in ROUTERS for route in router.routes if "GET" in route.methods]
    plain = [path for path in paths if "{" not in path and not path.startswith(_NOT_ABOUT_A_SCENE)]
    assert set(plain) >= _MUST_OPEN
    files = ["/export/step.svg", "/export/step.png", "/export/overview.svg"]
    return [(path, {"scene": token, **_OPTIONS}) for path in plain + files]


def check_reply(path, reply):
    """Some pages are only for models or for classes, and refuse other scenes."""
    assert reply.status_code in ((200,) if path in _MUST_OPEN else (200, 422)), (path, reply.text[:300])
