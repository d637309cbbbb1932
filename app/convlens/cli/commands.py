"""explain, summary and export."""

import json
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from convlens.cli.arguments import input_options
from convlens.errors import SceneError
from convlens.library.scene import Scene, load

_BAR = 24


def explain(options: Namespace) -> None:
    with status() as show:
        explanation = _load(options, show).explain(options.layer, options.cell, gradient=options.gradient)
    if options.json:
        print(json.dumps({"layer": explanation.layer, "step": explanation.step}))
    else:
        print(explanation.latex if options.latex else explanation.text, end="")


def summary(options: Namespace) -> None:
    with status() as show:
        counts = _load(options, show).summary()
    print(json.dumps(counts.as_dict()) if options.json else counts)


def backward(options: Namespace) -> None:
    with status() as show:
        gradients = _load(options, show).backward()
    print(json.dumps(vars(gradients), default=lambda array: array.tolist()) if options.json else gradients)


def train(options: Namespace) -> None:
    if options.output and Path(options.output).suffix.lower() != ".json":
        raise SceneError("the trained scene is saved as a .json file; export figures from that")
    with status() as show:
        scene = _load(options, show)
        show("Training…")
        trained = scene.train(options.steps, options.rate, seed=options.seed, data=options.data)
    if options.output:
        trained.scene.save(options.output)
    if options.json:
        figures = {"losses": trained.losses.tolist(), "diverged": trained.diverged}
        print(json.dumps(figures | ({} if trained.accuracy is None else {"accuracy": trained.accuracy})))
    else:
        print(trained.summary + (f" Saved {options.output}." if options.output else ""))


def export(options: Namespace) -> None:
    path, holds = Path(options.output).expanduser(), None
    with status() as show:

        def progress(done: float) -> None:
            show(f"Drawing [{'#' * round(done * _BAR):.<{_BAR}}] {done:.0%}")

        if options.lesson:
            from convlens.library.lessons import save_lesson

            save_lesson(options.lesson, path, theme=options.theme, progress=progress)
        else:
            scene = _load(options, show)
            look = {
                name: getattr(options, name)
                for name in (
                    "beat",
                    "channel",
                    "gradient",
                    "for_class",
                    "picture",
                    "overview",
                    "theme",
                    "width",
                    "landings",
                )
            }
            scene.save(
                path, options.layer, options.cell, progress=progress, caption=not options.no_caption, **look
            )
            if path.suffix.lower() == ".gif":
                holds = scene.gif_landings(options.layer, options.cell, options.landings, options.gradient)
    size = path.stat().st_size
    if options.json:
        print(json.dumps({"file": str(path), "bytes": size}))
    else:
        print(f"Saved {path}, {max(1, round(size / 1000)):,} kB" + (f", with {holds}" if holds else ""))


def _load(options: Namespace, show: Callable[[str], None]) -> Scene:
    show("Reading the scene…")
    return load(options.source, **input_options(options))


@contextmanager
def status() -> Iterator[Callable[[str], None]]:
    """One line on a terminal, which is rewritten and then wiped."""

    def show(words: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{words:<{_BAR + 16}}\r", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        show("")
