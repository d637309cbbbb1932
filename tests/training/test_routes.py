import asyncio
import json
import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from convlens.scene.examples import example
from convlens.scene.keeping.links import carried_token
from convlens.scene.schema import read_scene
from convlens.training.learner import Learner

pytestmark = pytest.mark.anyio

KERNEL, DIGITS = (json.loads(example(name).to_json()) for name in ("learn-kernel", "learn-digits"))


async def train(client, scene, **fields):
    return await client.post("/api/v1/train", json=scene | fields)


async def test_training_carries_on_from_the_scene_that_comes_back(client):
    whole, half = [(await train(client, KERNEL, steps=steps)).json() for steps in (10, 5)]
    assert set(whole) == {"losses", "scene", "diverged"} and len(whole["losses"]) == 10
    rest = (await train(client, half["scene"], steps=5)).json()
    assert half["losses"] + rest["losses"] == whole["losses"]
    assert rest["scene"] == whole["scene"]


async def test_data_gives_an_accuracy_and_follows_the_seed(client):
    replies = [(await train(client, DIGITS, data="digits", steps=20, seed=seed)).json() for seed in (1, 1, 2)]
    assert replies[0] == replies[1] != replies[2]
    assert 0 <= replies[0]["accuracy"] <= 1
    assert (await client.post("/api/v1/forward", json=replies[0]["scene"])).status_code == 200


async def test_a_model_comes_back_as_layers_that_give_its_numbers(client):
    scene = {"model": "digits", "input": {"image": "digit"}, "target": 3}
    trained = (await train(client, scene, steps=1, rate=0)).json()["scene"]
    before, after = [(await client.post("/api/v1/forward", json=each)).json() for each in (scene, trained)]
    assert "model" not in trained
    assert after["layers"][-1]["output"] == pytest.approx(before["layers"][-1]["output"], abs=1e-5)


@pytest.mark.parametrize(
    ("scene", "fields", "words", "is_cut_short"),
    [
        (KERNEL, {"rate": 0.1, "steps": 10}, "has risen", False),
        (KERNEL, {"rate": 1, "steps": 500}, "overflows", True),
        (KERNEL, {"rate": 1e9, "steps": 500}, "overflows", True),
        (DIGITS, {"rate": 1, "steps": 300}, "the same answer", False),
    ],
)
async def test_a_rate_that_diverges_is_a_result(client, scene, fields, words, is_cut_short):
    reply = await train(client, scene, **fields)
    assert reply.status_code == 200 and "null" not in reply.text
    assert reply.json()["diverged"] and words in reply.json()["warning"]
    assert (len(reply.json()["losses"]) < fields["steps"]) == is_cut_short
    query = {"scene": carried_token(read_scene(scene)), "step": fields["steps"], **fields}
    page = await client.get("/train", params=query)
    assert page.status_code == 200 and words in page.text
    assert not re.search(r"\b(nan|inf)\b", re.sub(r"base64,[^']*", "", page.text))
    opened = await client.get("/train/open", params=query, follow_redirects=True)
    assert opened.status_code == 200


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"target": None}, '"target"'),
        ({"target": 0}, "the target is a class"),
        ({"data": "digits"}, "the digits are 1×28×28"),
        ({"data": "cats"}, "data"),
        ({"layers": [{"type": "relu"}]}, "no weights"),
        ({"steps": 10**6}, "CONVLENS_MAX_TRAINING_STEPS"),
        ({"input": {"shape": [1, 2000, 2000]}, "target": [[0]], "steps": 9000}, "the target's shape is 1×1"),
        (
            DIGITS
            | {"layers": [{"type": "flatten"}, {"type": "dense", "units": 9000}, DIGITS["layers"][-2]]},
            "WORK",
        ),
        ({"input": [[1e300] * 8] * 6}, "overflows"),
        ({"rate": -1}, "rate"),
    ],
)
async def test_what_cannot_be_trained_is_refused_with_its_reason(client, fields, words):
    reply = await train(client, KERNEL, **fields)
    assert reply.status_code == 422 and words in reply.json()["detail"]


async def test_a_step_needs_no_cache_and_opens_with_its_own_loss(client, app):
    query = {"scene": "learn-lines", "seed": 5, "step": 7}
    await client.get("/train/step", params=query | {"step": 50})
    warm = (await client.get("/train/step", params=query)).json()
    app.state.services.store.cache.clear()
    assert (await client.get("/train/step", params=query)).json() == warm
    saved = (await client.get("/train/open", params=query | {"to": "file"})).json()
    losses = (await train(client, json.loads(example("learn-lines").to_json()), seed=5)).json()["losses"]
    assert (await client.post("/api/v1/backward", json=saved)).json()["loss"] == losses[7]


async def test_a_class_at_different_steps_of_one_link_each_gets_its_own(client):
    steps = [40, 3, 17, 50, 0, 17]
    asked = (client.get("/train/step", params={"scene": "learn-lines", "step": step}) for step in steps)
    assert [reply.json()["step"] for reply in await asyncio.gather(*asked)] == steps


async def test_a_scene_with_no_target_is_asked_what_to_learn(client):
    page = await client.get("/train?scene=digits")
    goals = re.findall(r'href="(/train\?scene=digits&amp;[^"]+)"', page.text)
    assert len(goals) == 11
    for goal in goals[:2]:
        assert 'id="train-play"' in (await client.get(goal.replace("&amp;", "&"))).text


async def test_a_drawing_is_read_by_the_trained_network_and_is_not_stored(client, tmp_path):
    address = (await client.get("/train/open?step=20&to=draw")).headers["location"]
    (token,) = parse_qs(urlsplit(address).query)["network"]
    assert "for your network" in (await client.get(address)).text
    files, ink = set((tmp_path / "data").rglob("*")), np.zeros((84, 84), np.uint8)
    ink[10:70, 38:45] = 255
    own, bundled = [(await client.post(each, content=ink.tobytes())).text for each in (address, "/draw")]
    shares = [float(re.search(r"</b> <span>\D*([\d.]+)", each)[1]) for each in (own, bundled)]
    assert shares[0] < 20 and shares[1] > 80 and f"network={token}" in own
    assert set((tmp_path / "data").rglob("*")) == files
    assert (await client.get("/draw?network=two-filters")).status_code == 422


async def test_the_work_ends_when_its_viewer_leaves(app, monkeypatch):
    steps, descend = [], Learner.descend
    monkeypatch.setattr(Learner, "descend", lambda learner: (steps.append(learner.step), descend(learner)))

    async def receive():
        if not steps:
            await asyncio.Event().wait()
        return {"type": "http.disconnect"}

    async def send(_):
        pass

    scope = {"type": "http", "method": "GET", "path": "/train/step", "headers": [(b"host", b"localhost")]}
    await app(scope | {"query_string": b"scene=learn-lines&steps=20000&step=20000"}, receive, send)
    assert 0 < len(steps) < 10_000


async def test_a_task_edited_in_the_workbench_still_trains_on_its_data(client):
    edit = "/workbench/edit?scene=learn-lines&layer=0&cell=0,0,0&do=set&tensor=weights&index=0,0,0,0"
    token = re.search(r'data-token="([^"]+)"', (await client.post(edit, content="7")).text)[1]
    shown = (await client.get("/train/step", params={"scene": token})).json()
    assert ">7<" in shown["picture"] and "Held out" in shown["picture"]


@pytest.mark.parametrize("path", ["/", "/export/step.svg", "/export/step.png"])
async def test_the_picture_opens_and_exports_as_any_other(client, path):
    reply = await client.get(path, params={"scene": "learn-kernel", "picture": "training"})
    assert reply.status_code == 200 and (path.endswith("png") or "After 20 steps" in reply.text)
    refused = await client.get(path, params={"scene": "two-filters", "picture": "training"})
    assert refused.status_code == 422 and "this picture needs" in refused.text.lower()
