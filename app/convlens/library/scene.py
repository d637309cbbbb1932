"""A scene in Python: run it, explain a cell, save a figure, or step through it in a notebook.

The exporters are imported where they are used, since `convlens explain` would wait for them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict, Unpack
from urllib.parse import urlencode

from numpy.typing import ArrayLike
from pydantic import ValidationError

from convlens.collector import collector_paused
from convlens.engine.cursor import Cursor
from convlens.engine.evidence import Method, heat_map
from convlens.engine.network import Network
from convlens.engine.run import DryRun, Run
from convlens.errors import SceneError
from convlens.library.explanation import Explanation
from convlens.library.gradients import Gradients
from convlens.library.keras_order import ChannelsLast, covers, reordered_input, reordered_layers
from convlens.library.models import model_scene
from convlens.library.notebook import Walkthrough
from convlens.library.places import CellKey, LayerKey, cursor_at, layer_index
from convlens.library.saving import format_of, write
from convlens.library.sources import (
    HeldStore,
    StrPath,
    amended,
    is_model_file,
    is_picture_file,
    open_source,
    plain,
    read_input,
    with_input,
)
from convlens.library.summary import Summary
from convlens.library.training import Trained
from convlens.limits import LIMITS
from convlens.picture.export.options import Format, Look, Part, Parts, Theme, joined
from convlens.scene import schema
from convlens.scene.blueprint import resolve
from convlens.scene.keeping.files import scene_file
from convlens.scene.keeping.links import scene_token
from convlens.scene.messages import describe
from convlens.scene.plan import DataName, Plan
from convlens.scene.tensor import Array
from convlens.settings import Settings
from convlens.words import counted, dims

Input = ArrayLike | StrPath | Mapping[str, Any]

# A notebook saves its outputs, so each is kept to about a second and a megabyte.
_NOTEBOOK_FRAMES = 1000
# Of a model's second, most goes on reading it.
_MODEL_FRAMES = 300


class FigureOptions(TypedDict, total=False):
    beat: int | None
    channel: int | None
    picture: str | None
    for_class: int | None
    gradient: schema.Gradient | None
    overview: bool
    theme: Theme | None
    caption: bool
    width: int | None
    landings: int | None


class Scene:
    """An input and the layers that read it, each a dict in the scene format whose weights may be arrays.

    `input` is an array, or the path of a picture or of a file of numbers. In place of `layers`, `model`
    is a PyTorch module, a Keras model or the path of an ONNX file.
    Other fields of the scene format, such as `title`, pass as keywords.
    `channels_last` says that the arrays are in Keras's order: all of them, or the "input" or "weights" alone.
    """

    def __init__(
        self,
        input: Input,
        layers: Sequence[Mapping[str, Any]] = (),
        *,
        model: object = None,
        channels_last: ChannelsLast = False,
        **fields: Any,
    ) -> None:
        store = HeldStore(Settings().data_dir)
        fields = plain({**fields, "layers": layers} if layers else fields)
        if covers(channels_last, "input"):
            input = reordered_input(input, store)
        if layers and covers(channels_last, "weights"):
            fields["layers"] = reordered_layers(fields["layers"])
        if model is not None:
            scene = model_scene(model, input, fields, store, channels_last=covers(channels_last, "input"))
        else:
            scene = schema.read_scene(fields | {"input": read_input(input, store)})
            if scene.preprocess and is_picture_file(input):
                scene = with_input(scene, input, {"changes": scene.changes}, store)
        self._open(scene, store, {})

    def _open(self, scene: schema.Scene, store: HeldStore, place: dict[str, Any]) -> None:
        self._scene, self._store = scene, store
        # The fields of the cursor that a link or a file came with.
        self._place = dict(scene.landing) if scene.landing else place
        self._network = Network(resolve(scene, store))
        # A model may be explored as far as it can be read.
        if not scene.model:
            self._network.require_whole()

    @cached_property
    def _run(self) -> Run:
        # A run cuts its network short at a limit, which the counts of the whole must not suffer from.
        return Run(Network(self._network.blueprint))

    @property
    def names(self) -> list[str]:
        """The layers' names, in order."""
        return [layer.name for layer in self._network.layers]

    def output(self, layer: LayerKey | None = None) -> Array:
        """A copy of a layer's output, by default the last."""
        if layer is None:
            self._network.require_whole()
        index = len(self.names) - 1 if layer is None else layer_index(self._network, layer)
        self._run.network.check_layer(index)
        return self._run.values(index).copy()

    def run(self) -> dict[str, Array]:
        """Every layer's output, by name."""
        self._run.network.require_whole()
        return {name: self.output(name) for name in self.names}

    def explain(
        self,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        *,
        gradient: schema.Gradient | None = None,
    ) -> Explanation:
        """The terms behind a cell: by default the one that a link or file points at, or else the first."""
        return Explanation(self._run, self._cursor(layer, cell, gradient=gradient))

    def backward(self) -> Gradients:
        """The loss against the scene's `target`, and every gradient."""
        return Gradients.of(self._run)

    def heatmap(
        self, method: Method = "grad_cam", for_class: int | None = None, layer: LayerKey | None = None
    ) -> Array:
        """Where the evidence lay for a class, by default the likeliest. `layer` is for Grad-CAM."""
        return heat_map(
            self._run, method, for_class, None if layer is None else layer_index(self._network, layer)
        )

    def summary(self) -> Summary:
        """Each layer's shape and counts. It needs no forward pass."""
        return Summary(self._network)

    def train(
        self,
        steps: int | None = None,
        rate: float | None = None,
        *,
        seed: int | None = None,
        data: DataName | None = None,
    ) -> Trained:
        """Gradient descent towards the `target`, or on bundled `data`. This scene stays as it is."""
        from convlens.picture.training.commentary import commentary
        from convlens.picture.training.report import Report
        from convlens.training.history import Training

        given = plain({"steps": steps, "seed": seed, "data": data})
        plan = Plan.over(
            self._scene.training, **{name: each for name, each in given.items() if each is not None}
        )
        source = self._scene if rate is None else amended(self._scene, rate=plain(rate))
        training = Training(Network(resolve(source, self._store)), plan, stops=())
        summary = commentary(training, training.at(plan.steps))
        report, trained = Report.of(training, source), Scene.__new__(Scene)
        trained._open(report.scene, self._store, {})
        return Trained(trained, report.losses, report.accuracy, report.diverged, summary)

    def figure(
        self,
        format: Format,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        **options: Unpack[FigureOptions],
    ) -> bytes:
        """The content of an exported file."""
        return joined(self._parts(format, layer, cell, options))

    def save(
        self,
        path: StrPath,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        *,
        progress: Callable[[float], None] | None = None,
        **options: Unpack[FigureOptions],
    ) -> Path:
        """Export in the format that the name ends in. `progress` hears the share that is done."""
        path = Path(path).expanduser()
        if path.suffix.lower() == ".json":
            # The file names its model, which stays in the data folder.
            if self._scene.model:
                self._store.keep()
            landing = self._landing(layer, cell, options.get("channel"), options.get("gradient"))
            return write(path, iter([Part(scene_file(self._scene, self._store, landing), 1)]))
        return write(path, self._parts(format_of(path), layer, cell, options), progress)

    def gif_landings(
        self,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        landings: int | None = None,
        gradient: schema.Gradient | None = None,
    ) -> str:
        """Which landings a GIF shows, in words."""
        from convlens.picture.export.gif import describe_sample

        return describe_sample(self._run, self._cursor(layer, cell, gradient=gradient), landings)

    def link(
        self,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        *,
        gradient: schema.Gradient | None = None,
        server: str | None = None,
    ) -> str:
        """An address that opens the scene. What does not fit in it is put in the data folder."""
        query, settings = (
            {"scene": self.token(), **self._cursor(layer, cell, gradient=gradient).query()},
            Settings(),
        )
        server = server or settings.public_url or f"http://127.0.0.1:{settings.port}"
        return f"{server.rstrip('/')}/?{urlencode(query, safe=',')}"

    def open(
        self, layer: LayerKey | None = None, cell: CellKey | None = None, *, browser: bool = True
    ) -> str:
        """Open the scene in the full site, served for as long as this Python runs, and give the link."""
        from convlens.library.site import own_server, visit

        self._cursor(layer, cell)  # A wrong place is refused before a server starts.
        return visit(self.link(layer, cell, server=own_server(Settings().data_dir)), browser=browser)

    def token(self) -> str:
        """The `scene` part of a link."""
        token = scene_token(self._scene, self._store)
        self._store.keep()
        return token

    @collector_paused()
    def show(
        self,
        layer: LayerKey | None = None,
        cell: CellKey | None = None,
        *,
        gradient: schema.Gradient | None = None,
        height: int = 600,
        theme: Theme = "light",
    ) -> Walkthrough:
        """For a notebook: the walkthrough, opened at a cell. A large scene keeps a part of each layer."""
        from convlens.picture.export.offline import landings_that_fit, walkthrough

        cursor = self._cursor(layer, cell, gradient=gradient)
        frames = _MODEL_FRAMES if self._scene.model else _NOTEBOOK_FRAMES
        landings = landings_that_fit(self._run, min(frames, LIMITS.frames))
        look = Look(format="html", theme=theme, landings=None if landings is None else max(1, landings))
        return Walkthrough(joined(walkthrough(self._run, cursor, look, compact=True)).decode(), height)

    def __repr__(self) -> str:
        title = f" {self._scene.title!r}" if self._scene.title else ""
        return (
            f"<convlens.Scene{title}: {dims(self._network.input_shape)}, {counted(len(self.names), 'layer')}>"
        )

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _cursor(
        self, layer: LayerKey | None, cell: CellKey | None, run: Run | None = None, **shown: Any
    ) -> Cursor:
        index = None if layer is None else layer_index(self._network, layer)
        network = (run or self._run).network
        if not self._scene.model:
            network.require_whole()
        return cursor_at(network, index, cell, self._place, **shown)

    def _landing(
        self, layer: LayerKey | None, cell: CellKey | None, channel: int | None, gradient: str | None
    ) -> schema.Landing | None:
        """None where nothing points at one, which spares a forward pass."""
        if layer is None and cell is None and channel is None and not gradient and not self._place:
            return None
        cursor = self._cursor(layer, cell, channel=channel, gradient=gradient)
        return schema.Landing(
            layer=cursor.layer, cell=cursor.cell, channel=cursor.channel, gradient=cursor.gradient
        )

    def _parts(
        self, format: str, layer: LayerKey | None, cell: CellKey | None, options: FigureOptions
    ) -> Parts:
        from convlens.picture.catalogue import needs_run
        from convlens.picture.export.files import export

        rest: dict[str, Any] = dict(options)
        shown = {
            name: rest.pop(name, None) for name in ("beat", "channel", "picture", "gradient", "for_class")
        }
        try:
            look = Look.model_validate({"format": format, **rest}, extra="forbid")
        except ValidationError as error:
            raise SceneError(describe(error.errors())) from None
        shapes_suffice = look.is_one_picture and not needs_run(shown["picture"] or self._place.get("picture"))
        run = DryRun(self._network) if shapes_suffice else self._run
        return export(run, self._cursor(layer, cell, run, **shown), look)


def run_of(scene: Scene) -> Run:
    """For the other parts of convlens. It is no part of the API."""
    return scene._run


def load(
    source: StrPath,
    *,
    input: Input | None = None,
    size: int | None = None,
    channels_last: bool = False,
    **fields: Any,
) -> Scene:
    """Open a scene file, an ONNX file, a link or an example.

    `input` replaces the scene's own, and `size` first shrinks a picture's longer side.
    With `channels_last`, its numbers are H×W×C.
    Other keywords, such as `preprocess`, replace the scene's fields.
    """
    store = HeldStore(Settings().data_dir)
    scene, place = open_source(source, store)
    if channels_last:
        if input is None:
            raise SceneError("channels last describes an input of your own, and none was given")
        input = reordered_input(input, store)
    scene = with_input(scene, input, plain(fields), store, size=size, is_new=is_model_file(source))
    loaded = Scene.__new__(Scene)
    loaded._open(scene, store, place)
    return loaded
