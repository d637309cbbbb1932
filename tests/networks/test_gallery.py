"""The gallery, against a brute-force search and SciPy."""

import html
import re
from itertools import combinations

import numpy as np
import pytest
from scipy.signal import correlate2d

from convlens.course import lesson_files
from convlens.course.lesson_files import built_in, read_lesson, read_lessons
from convlens.engine.ascent import STEPS, Ascent
from convlens.engine.cursor import Cursor
from convlens.engine.field import receptive_field
from convlens.engine.network import INPUT
from convlens.errors import SceneError
from convlens.limits import LIMITS
from convlens.picture.catalogue import SLOW_WORK, view_of
from convlens.picture.gallery.findings import Growth, Search
from convlens.scene.keeping.links import carried_token
from convlens.scene.keeping.store import Store
from convlens.scene.samples import PHOTOS
from convlens.scene.schema import read_scene
from tests.picture.test_fitting import SPACES, faults
from tests.support.scenes import numbers, random_network, run_of

pytestmark = pytest.mark.anyio

RNG = np.random.default_rng(16)
FIRST, SECOND = RNG.normal(size=(2, 3, 3, 2)), RNG.normal(size=(3, 2, 2, 3))
LAYERS = [
    {"type": "conv", "weights": FIRST.tolist(), "stride": 2},
    {"type": "relu"},
    {"type": "conv", "weights": SECOND.tolist()},
]
PHOTO = {"input": {"image": "cat"}, "preprocess": {"size": [17, 22], "order": "bgr", "mean": [0.2, 0.5, 0.4]}}
SCENE = PHOTO | {"layers": LAYERS}
# What one cell of the second convolution sees.
FIELD = 5, 6


def convolved(maps, kernels):
    return np.array([sum(map(correlate2d, maps, each, ["valid"] * len(maps))) for each in kernels])


def answers(patch):
    return convolved(np.maximum(convolved(patch, FIRST)[:, ::2, ::2], 0), SECOND)[:, 0, 0]


def test_the_patches_are_those_of_a_brute_force_search():
    inputs = {None: run_of(SCENE).input}
    inputs |= {at: run_of(SCENE | {"input": {"image": name}}).input for at, name in enumerate(PHOTOS)}
    tried = [
        (answers(picture[:, top : top + FIELD[0], left : left + FIELD[1]]), sample, top, left)
        for sample, picture in inputs.items()
        for top in range(0, 17 - FIELD[0] + 1, 2)
        for left in range(0, 22 - FIELD[1] + 1, 2)
    ]
    search = Search.of(run_of(SCENE), 2)
    for number in range(3):
        kept = []
        for values, sample, top, left in sorted(tried, key=lambda each: -each[0][number]):
            rivals = [each for each in kept if each[1] == sample]
            apart = all(abs(top - y) >= FIELD[0] or abs(left - x) >= FIELD[1] for *_, y, x in rivals)
            if apart and len(rivals) < 2:
                kept.append((values[number], sample, top, left))
        found = search.patches(number)
        assert [(each.sample, 2 * each.cell[1], 2 * each.cell[2]) for each in found] == [
            each[1:] for each in kept[:8]
        ]
        assert [each.value for each in found] == pytest.approx([each[0] for each in kept[:8]])
        for patch, pixels in zip(found, search.pixels(found), strict=True):
            given = pixels[::-1] / 255 - np.reshape([0.2, 0.5, 0.4], (3, 1, 1))
            assert pixels.shape[1:] == FIELD and answers(given)[number] == pytest.approx(patch.value)


def test_a_sample_that_is_the_input_is_listed_once():
    patches = Search.of(run_of(SCENE | {"input": {"image": "parrot"}}), 2).patches
    assert {each.sample for number in range(3) for each in patches(number)}.isdisjoint({0})


@pytest.mark.parametrize("kind", ["conv", "conv_transpose"])
def test_any_convolution_has_patches_apart_and_pictures_that_fit(kind):
    rng = np.random.default_rng([3, *kind.encode()])
    for _ in range(5):
        scene, layer = random_network(rng, kind)
        run = run_of(scene)
        patches = Search.of(run, layer).patches(0)
        seen = [receptive_field(run.network, layer, each.cell)[INPUT].any(axis=0) for each in patches]
        pairs = combinations(zip(patches, seen, strict=True), 2)
        assert not any((one & other).any() for (a, one), (b, other) in pairs if a.sample == b.sample)
        assert unfit(run, layer) == []


def unfit(run, layer):
    cell = (0, 0, 0)
    cursors = (Cursor(layer, cell, picture=picture) for picture in ("filters", "looks_for"))
    views = (view_of(run, cursor, space) for cursor in cursors for space in SPACES)
    return [(view.cursor.picture, view.space, fault) for view in views for fault in faults(view, cell)]


@pytest.mark.parametrize(
    ("scene", "layer"),
    [
        ("digits", 0),
        ("digits", 3),
        ("two-channels", 0),
        (PHOTO | {"layers": [{"type": "conv", "filters": 70, "kernel": 7}]}, 0),
        (PHOTO | {"layers": [{"type": "conv", "filters": 3, "kernel": 15, "padding": 7}] * 2}, 1),
        ({"input": [1, -2, 3, 0, 5], "layers": [{"type": "conv", "weights": [1, -1]}]}, 0),
        ({"input": [[0]], "layers": [{"type": "conv", "weights": [[0]], "padding": 2, "stride": 3}]}, 0),
    ],
)
def test_a_gallery_fits_every_space(scene, layer):
    assert unfit(run_of(scene), layer) == []


def test_ascent_raises_the_activation_past_every_photo_and_always_the_same():
    run = run_of(SCENE)
    for number in range(3):
        growth, again = Growth.of(run, 2, number), Growth.of(run_of(SCENE), 2, number)
        growth.finish(), again.finish()
        given = growth.pixels[::-1] / 255 - np.reshape([0.2, 0.5, 0.4], (3, 1, 1))
        assert answers(given)[number] == pytest.approx(growth.after, abs=0.1)
        assert growth.after > max(growth.before, Search.of(run, 2).patches(number)[0].value)
        assert np.array_equal(growth.pixels, again.pixels)


def test_ascent_runs_only_what_the_cell_needs():
    network = run_of("digits").network
    ascent = Ascent(network, 3, 0, np.zeros(1), np.ones(1), 0.5)
    assert (ascent.network.input_shape, len(ascent.network.layers)) == ((1, 14, 14), 4)


def test_work_that_is_left_is_taken_up_where_it_stopped():
    run, cursor = run_of(SCENE), Cursor(2, (1, 0, 0), picture="looks_for")
    first = SLOW_WORK["looks_for"](run, cursor).parts()
    for _ in range(20):
        next(first)
    work = SLOW_WORK["looks_for"](run, cursor)
    assert work.share() == 20 / (9 + STEPS)
    assert len(list(work.parts())) == 9 + STEPS - 20 and work.is_done()


async def test_too_much_work_is_refused_before_it_starts(client, monkeypatch):
    monkeypatch.setattr(LIMITS, "gallery_work", 1000)
    reply = await client.get("/?scene=digits&layer=3&picture=filters")
    assert reply.status_code == 422 and "CONVLENS_MAX_GALLERY_WORK" in reply.text


async def finished(client, address):
    while again := re.search(r'hx-get="([^"]+)" hx-trigger="load"', page := (await client.get(address)).text):
        address = html.unescape(again[1])
    return page


@pytest.mark.parametrize("scene", [SCENE, "digits", {"input": {"image": "cat"}, "layers": LAYERS}])
async def test_each_patch_leads_to_a_landing_with_its_value(client, scene):
    token, layer = (scene, 3) if scene == "digits" else (carried_token(read_scene(scene)), 2)
    page = await finished(client, f"/?scene={token}&layer={layer}&cell=1,0,0&picture=looks_for")
    run, landed = run_of(scene), []
    for address in re.findall(r'id="way\d+" href="([^"]+)"', page):
        stage = await client.get(html.unescape(address), follow_redirects=True)
        landed.append(float(re.search(r"data-value='([^']+)'", stage.text)[1]))
    patches = Search.of(run, layer).patches(1)
    assert landed == pytest.approx([run.values(layer)[1].max(), *(each.value for each in patches)])


async def test_slow_work_shows_its_progress(client, monkeypatch):
    monkeypatch.setattr("convlens.web.services._PROGRESS_SECONDS", 0)
    address = f"/?scene={carried_token(read_scene(SCENE))}&layer=2&picture=filters"
    shares = [re.search(r'<progress value="([^"]+)"', (await client.get(address)).text)[1] for _ in range(2)]
    assert shares == ["0.111", "0.222"]
    assert "data-way='2'" in await finished(client, address)


@pytest.mark.parametrize(
    "address",
    [
        "/?scene=digits&layer=1&picture=filters",
        "/?scene=digits&layer=-1&picture=looks_for",
        "/?scene=digits&layer=0&picture=looks_for&gradient=weights",
        "/patch?scene=digits&layer=0&sample=-1",
        "/patch?scene=digits&layer=7&sample=1",
        "/patch?scene=two-filters&layer=0&sample=0",
    ],
)
async def test_a_bad_link_is_refused(client, address):
    assert (await client.get(address)).status_code == 422


async def test_rest_draws_a_filter(client):
    scene = {"input": numbers(RNG, 6, 7).tolist(), "layers": [{"type": "conv", "filters": 2, "kernel": 3}]}
    reply = await client.post("/api/v1/figure", json=scene | {"picture": "looks_for", "cell": [1, 0, 0]})
    assert reply.status_code == 200 and "Filter 1" in reply.text


def test_the_lesson_takes_resnet_only_where_it_is_fetched(tmp_path, monkeypatch):
    def lesson():
        return read_lessons(store=Store(tmp_path)).find("what-filters-look-for").lesson

    assert (lesson().scene, lesson().pages[2].layer) == ("digits", 3)
    monkeypatch.setattr(lesson_files, "is_fetched", lambda *_: True)
    assert (lesson().scene, lesson().pages[2].layer) == ("resnet18", 14)
    assert built_in()["what-filters-look-for"].lesson.scene == "digits"


@pytest.mark.parametrize(
    ("head", "page", "words"),
    [
        ("", "preferred.layer = 1", 'needs "prefers"'),
        ('prefers = "vgg"', "", "one of resnet18"),
        ('prefers = "resnet18"', "preferred.lair = 1", "lair"),
    ],
)
def test_a_mistaken_preference_is_explained(tmp_path, head, page, words):
    (path := tmp_path / "own.toml").write_text(f'title = "T"\n{head}\n[[page]]\ntitle = "P"\n{page}')
    with pytest.raises(SceneError, match=words):
        read_lesson(path)
