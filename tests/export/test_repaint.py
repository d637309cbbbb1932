"""A frame that is patched together equals the frame drawn whole."""

import io

import numpy as np
import pytest
from PIL import Image

import convlens
from convlens.picture.export.raster import rasterise
from convlens.picture.export.repaint import Painter

SCENES = ["whole-network", "padded", "photo-edges"]


def assert_patches_match(figures, width):
    painter, painting = Painter(figures[0], width, rasterise), None
    for figure in figures:
        painting = painter.paint(figure, painting)
        whole = np.asarray(Image.open(io.BytesIO(rasterise(figure, width))).convert("RGBA"), int)
        error = np.abs(painting.pixels.view(np.uint8).reshape(whole.shape) - whole).max(axis=2)
        # Edges are smoothed from four rows of samples. Where a patch cuts a curve, one of them can differ.
        assert error.max() <= 256 / 4 and (error > 20).mean() < 0.001


@pytest.mark.parametrize(
    ("name", "layer"), [(name, layer) for name in SCENES for layer in convlens.load(name).names]
)
def test_patches_add_up_to_the_whole_picture(name, layer):
    scene = convlens.load(name)
    cells = list(np.ndindex(scene.output(layer).shape))
    shots = [(cells[0], 0), (cells[0], 1), (cells[1], None), (cells[-1], None), (cells[0], 0)]
    drawn = [scene.figure("svg", layer, cell, beat=beat, width=500) for cell, beat in shots]
    assert_patches_match([each.decode() for each in drawn], 500)


@pytest.mark.parametrize(
    "mark",
    [
        "<path class='a' d='M20 60a30 30 0 1 1 60 0'/>",
        "<path class='a' d='m50 50c40 -40 40 40 0 30zl-40 -40'/>",
        "<path class='a' stroke-width='30' d='M30 50H70V60'/>",
        "<g transform='scale(3)'><rect x='10' y='10' width='20' height='20'/></g>",
        "<g transform='translate(30 -5)'><g><circle cx='20' cy='50' r='20'/></g></g>",
        "<text x='50' y='60'>8</text><path class='paper' d='M10 10h80v80h-80z'/>",
        "<text x='50' y='60'>8</text><path class='paper' d='M10 10h42v80h-42z'/>",
        "<text x='50' y='60'>8</text><g opacity='0.3'><path class='paper' d='M10 10h80v80h-80z'/></g>",
        "<ellipse cx='50' cy='50' rx='40' ry='10'/>",
        "<g class='end' font-size='30'><text x='95' y='50'>Ặj&amp;Å</text></g>",
        "<text x='50' y='50'>e<tspan font-size='70' dy='20'>x</tspan></text>",
    ],
)
def test_a_mark_comes_and_goes_without_a_trace(mark):
    def figure(content):
        return (
            "<svg xmlns='http://www.w3.org/2000/svg' class='picture' viewBox='0 0 100 100' font-size='24'>"
            "<style>.picture{font-family:'Convlens Inter';text-anchor:middle} .end{text-anchor:end} "
            ".a{stroke:red} .paper{fill:pink}</style>"
            f"<rect width='100' height='100' fill='white'/>{content}</svg>"
        )

    assert rasterise(figure(mark), 200) != rasterise(figure(""), 200)
    assert_patches_match([figure(""), figure(mark), figure("")], 200)
