"""The command's options and help."""

import argparse
import json
import re
from textwrap import dedent
from typing import Any, NoReturn

from convlens import __version__

SETTINGS = {
    "host": ("ADDRESS", "where to listen: 0.0.0.0 lets the network in (default 127.0.0.1)"),
    "port": ("N", "the port, or 0 for any free one (default 8000)"),
    "workers": ("N", "worker processes (default 1)"),
    "data_dir": ("DIR", "the folder for shared scenes, pictures and models"),
    "public_url": ("URL", "where visitors reach the server, behind a proxy"),
    "lessons_dir": ("DIR", "a folder of your own lessons"),
    "allowed_origins": ("LIST", "sites whose scripts may call the REST API, with commas between"),
}
_SOURCE = "a scene file, an ONNX file, a link in quotes, or an example's name"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"convlens: {' '.join(message.split())}; see {self.prog} --help\n")


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="convlens",
        **_described(
            "See how every number in a convolutional network comes about.",
            """
            convlens serve
            convlens explain two-channels --cell 0,1,2
            convlens summary tiny-vgg
            convlens export two-filters -o landings.gif
            """,
        ),
    )
    root.add_argument("--version", action="version", version=f"convlens {__version__}")
    commands = root.add_subparsers(required=True, dest="command", metavar="COMMAND")

    def command(name: str, purpose: str, examples: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=purpose, **_described(f"{purpose[0].upper()}{purpose[1:]}.", examples)
        )

    serve = command(
        "serve",
        "start the server",
        """
        convlens serve
        convlens serve model.onnx --input cat.jpg --preprocess unit
        convlens serve --host 0.0.0.0 --workers 2
        CONVLENS_PORT=9000 convlens serve
        """,
    )
    serve.add_argument("source", nargs="?", help=f"what the home page opens: {_SOURCE}")
    _add_input(serve)
    serve.add_argument("--no-browser", action="store_true", help="do not open a browser")
    settings = serve.add_argument_group("settings, each also a variable such as CONVLENS_DATA_DIR")
    for setting, (value, meaning) in SETTINGS.items():
        settings.add_argument(f"--{setting.replace('_', '-')}", metavar=value, help=meaning)

    explain = command(
        "explain",
        "print the arithmetic behind one cell",
        """
        convlens explain two-channels --cell 0,1,2
        convlens explain kernel-gradient --gradient weights --cell 0,0,1,0
        convlens explain whole-network --layer softmax --cell 1 --latex
        convlens explain model.onnx --input cat.jpg --preprocess unit --layer 0 --json
        """,
    )
    _add_source(explain)
    _add_place(explain)
    forms = explain.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="every term at full precision")
    forms.add_argument("--latex", action="store_true", help="as LaTeX")

    summary = command(
        "summary",
        "print each layer's shape, parameters, connections and receptive field",
        """
        convlens summary tiny-vgg
        convlens summary model.onnx --json
        """,
    )
    _add_source(summary)
    summary.add_argument("--json", action="store_true", help="as JSON")

    backward = command(
        "backward",
        "print the loss, and the size of every gradient",
        """
        convlens backward kernel-gradient
        convlens backward digits --target 8 --json
        """,
    )
    _add_source(backward)
    backward.add_argument("--json", action="store_true", help="every gradient at full precision")

    train = command(
        "train",
        "train a scene by gradient descent, one example a step",
        """
        convlens train learn-kernel --steps 10
        convlens train learn-digits --seed 7 -o trained.json
        """,
    )
    _add_source(train)
    train.add_argument("--data", choices=("digits", "lines"), help="in place of the scene's input and target")
    train.add_argument("--rate", type=float, help="by default the scene's, or 0.01")
    train.add_argument("--steps", type=int, metavar="N", help="by default the scene's, or 100")
    train.add_argument("--seed", type=int, metavar="N", help="with data: its order, and missing weights")
    train.add_argument("-o", "--output", metavar="FILE", help="save the trained scene, as .json")
    train.add_argument("--json", action="store_true", help="every loss, as JSON")

    _add_export(
        command(
            "export",
            "save a figure, an animation or an offline walkthrough",
            """
            convlens export two-channels --cell 0,1,2 -o step.svg
            convlens export two-filters --theme dark -o landings.gif
            convlens export tiny-vgg --overview -o network.png
            convlens export vgg16 --picture volumes -o vgg16.svg
            convlens export whole-network -o walkthrough.html
            convlens export --lesson channels -o lesson.html
            """,
        )
    )
    _add_quiz(
        command(
            "quiz",
            "write a question bank for Moodle, Canvas or a spreadsheet",
            """
            convlens quiz --format moodle --variants 30 -o bank.xml
            convlens quiz --format qti --variants 200 --topic landing --topic size -o bank.zip
            """,
        )
    )
    site = command(
        "site",
        "write the course, the examples and practice as a static site",
        """
        convlens site -o site
            convlens site -o site --lessons-dir lessons --questions 30
        """,
    )
    site.add_argument("-o", "--output", required=True, metavar="DIR", help="new, empty or an earlier site")
    site.add_argument("--lessons-dir", metavar="DIR", help="in place of CONVLENS_LESSONS_DIR")
    site.add_argument(
        "--questions", type=_count, default=10, metavar="N", help="for each practice topic (default 10)"
    )
    fetch = command(
        "fetch",
        "put a trained model into the data folder",
        """
        convlens fetch resnet18
        convlens fetch resnet18 --file model.safetensors
        """,
    )
    fetch.add_argument("model", choices=("resnet18",))
    fetch.add_argument("--file", help="its weights, saved beforehand, in place of the model hub")
    fetch.add_argument("--data-dir", metavar="DIR", help="in place of CONVLENS_DATA_DIR")
    _add_store(
        command(
            "store",
            "look after the data folder",
            """
            convlens store list
            convlens store prune --older-than 180 --kind image --dry-run
            """,
        )
    )
    return root


def _described(description: str, examples: str) -> dict[str, Any]:
    lines = "".join(f"\n  {line}" for line in dedent(examples).strip().splitlines())
    return {
        "description": description,
        "epilog": f"examples:{lines}",
        "formatter_class": argparse.RawDescriptionHelpFormatter,
    }


def _add_source(command: argparse.ArgumentParser) -> None:
    command.add_argument("source", help=_SOURCE)
    _add_input(command)


def _add_input(command: argparse.ArgumentParser) -> None:
    command.add_argument("--input", metavar="FILE", help="a picture, or a .csv, .npy or text file of numbers")
    command.add_argument(
        "--channels-last", action="store_true", default=None, help="those numbers are H×W×C, not C×H×W"
    )
    command.add_argument(
        "--size",
        type=int,
        metavar="N",
        help="shrink that picture's longer side to N (256, unless for a model)",
    )
    command.add_argument(
        "--preprocess",
        type=_preprocess,
        metavar="NAME",
        help="how a picture reaches a model: a preset such as imagenet, or JSON; left out, they are listed",
    )
    command.add_argument(
        "--target", type=_target, help="the right class, from 0, or numbers to match as JSON"
    )


def input_options(options: argparse.Namespace) -> dict[str, Any]:
    """As keywords for `load`."""
    given = {
        name: getattr(options, name) for name in ("input", "channels_last", "size", "preprocess", "target")
    }
    return {name: value for name, value in given.items() if value is not None}


def _add_place(command: argparse.ArgumentParser) -> None:
    command.add_argument("--layer", type=_layer, help='a name, "input", or an index from 0; -1 is the last')
    command.add_argument("--cell", type=_cell, help="map,row,column, or one index in a vector, from 0")
    tensors = ("input", "weights", "bias", "output")
    command.add_argument(
        "--gradient", choices=tensors, help="with a target: the cell is one of this gradient"
    )


def _add_export(export: argparse.ArgumentParser) -> None:
    subject = export.add_mutually_exclusive_group(required=True)
    subject.add_argument("source", nargs="?", help=_SOURCE)
    subject.add_argument("--lesson", metavar="NAME", help="a lesson's name or .toml file, to save as HTML")
    export.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="ends in .svg, .png, .gif, .html, .tex, .txt or .json",
    )
    _add_input(export)
    _add_place(export)
    export.add_argument("--beat", type=int, metavar="N", help="stop at this beat; 0 gives no result away")
    export.add_argument("--channel", type=int, metavar="N", help="among many channels, the one to put first")
    export.add_argument("--picture", metavar="NAME", help="in place of the sum: loss, grad_cam, volumes…")
    export.add_argument("--for-class", type=int, metavar="N", help="the class that a heat map explains")
    export.add_argument("--overview", action="store_true", help="the whole network in place of one step")
    export.add_argument("--theme", choices=("light", "dark"))
    export.add_argument("--no-caption", action="store_true", help="the picture alone")
    export.add_argument("--width", type=int, metavar="PIXELS")
    export.add_argument(
        "--landings", type=int, metavar="N", help="the most of a layer in a GIF (default 48) or HTML"
    )
    export.add_argument("--json", action="store_true", help="report the file as JSON")


def _add_quiz(quiz: argparse.ArgumentParser) -> None:
    quiz.add_argument(
        "--format", choices=("moodle", "qti", "csv"), help="left out, the file's ending decides"
    )
    quiz.add_argument("-o", "--output", required=True, metavar="FILE", help="ends in .xml, .zip or .csv")
    quiz.add_argument(
        "--variants", type=_count, default=30, metavar="N", help="questions for each topic (default 30)"
    )
    quiz.add_argument("--seed", type=int, metavar="S", help="to make the same bank again (default: random)")
    quiz.add_argument("--topic", action="append", default=[], help="repeat it for several (default: all)")


def _count(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]{0,11}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1; got {text!r}")
    return int(text)


def _preprocess(text: str) -> Any:
    try:
        return json.loads(text) if text.lstrip().startswith("{") else text
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"this is not valid JSON: {error}") from None


def _target(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise argparse.ArgumentTypeError(
            f"expected a class such as 3, or [[1, 0]]; got {text[:40]!r}"
        ) from None


def _add_store(store: argparse.ArgumentParser) -> None:
    actions = store.add_subparsers(required=True, dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="the stored scenes, pictures and models, largest first")
    listing.add_argument("link", nargs="?", help="only the files behind this link, in quotes")
    remove = actions.add_parser("remove", help="remove files; the links that need them stop opening at once")
    remove.add_argument("ids", nargs="+", metavar="ID")
    prune = actions.add_parser("prune", help="remove damaged files, which no link can open")
    prune.add_argument(
        "--older-than",
        type=_days,
        metavar="DAYS",
        help="also remove files this old, which breaks their links",
    )
    prune.add_argument("--kind", choices=("scene", "image", "model"), help="of old files, only this kind")
    for action in (remove, prune):
        action.add_argument("--dry-run", action="store_true", help="only show what would go")
    for action in (listing, remove, prune):
        action.add_argument("--data-dir", metavar="DIR", help="in place of CONVLENS_DATA_DIR")
        action.add_argument("--json", action="store_true", help="as JSON")


def _days(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,6}", text):
        raise argparse.ArgumentTypeError(f"expected a whole number of days; got {text!r}")
    return int(text)


def _layer(text: str) -> int | str:
    return int(text) if re.fullmatch(r"-?[0-9]{1,12}", text) else text


def _cell(text: str) -> list[int]:
    """Also as it is printed: [0, 1, 2]."""
    indexes = re.split(r"\s*[,;\s]\s*", text.strip("[]() "))
    if not all(re.fullmatch(r"[0-9]{1,12}", index) for index in indexes):
        raise argparse.ArgumentTypeError(f"expected map,row,column such as 0,1,2, or one index; got {text!r}")
    return [int(index) for index in indexes]
