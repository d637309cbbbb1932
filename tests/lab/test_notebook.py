from pathlib import Path

import httpx
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import convlens
from convlens.library import site

NOTEBOOK = Path(__file__).parents[2] / "docs" / "lab.ipynb"
# Each planted mistake: the words that name it, and the edit that mends it.
MENDS = {
    "the stride is ignored": ("top, left = row, column", "top, left = row * stride, column * stride"),
    "a bias for each channel": (" + bias[f] / (height * width)).sum()", ").sum() + bias[f]"),
    "the largest value starts at 0": (
        "np.zeros((len(x), rows, columns))",
        "np.full((len(x), rows, columns), -np.inf)",
    ),
    "only one position is counted": ("d_weights[f] =", "d_weights[f] +="),
}


@pytest.mark.live
def test_the_lab_names_each_mistake_and_passes_once_they_are_mended():
    notebook = nbformat.read(NOTEBOOK, 4)
    exercises = [cell.source for cell in notebook.cells if cell.source.startswith("def ")]
    for source in exercises:
        for wrong, right in MENDS.values():
            source = source.replace(wrong, right)
        notebook.cells.append(nbformat.v4.new_code_cell(source))
    NotebookClient(notebook, timeout=120).execute()
    scene, *failing, layer = (
        cell.outputs[0].data["text/html"] for cell in notebook.cells[:-3] if cell.get("outputs")
    )
    assert "<iframe" in scene
    assert [words for words in MENDS if words not in "".join(failing)] == []
    assert "✓" in layer
    assert all("is right on all" in cell.outputs[0].data["text/plain"] for cell in notebook.cells[-3:])


@pytest.mark.live
def test_one_call_opens_a_scene_in_the_full_site(tmp_path, monkeypatch):
    monkeypatch.setenv("CONVLENS_DATA_DIR", str(tmp_path))
    scene = convlens.Scene(
        np.random.default_rng(0).normal(size=(60, 60)), [{"type": "relu"}], title="Too big for a link"
    )
    link = scene.open("relu", (0, 2, 3), browser=False)
    server, address = site._servers[tmp_path]
    try:
        assert link.startswith("http://127.0.0.1:")
        assert "Too big for a link" in httpx.get(link, timeout=60).raise_for_status().text
        assert scene.open(browser=False).startswith(address)
        assert "<a href=" in link._repr_html_()
    finally:
        server.terminate()
        server.communicate()
