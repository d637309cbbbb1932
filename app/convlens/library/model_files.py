"""Finds a model's files on the disk."""

from pathlib import Path, PureWindowsPath

from convlens.errors import SceneError

_LARGEST_MODEL = 2**31 - 1


def model_files(path: Path) -> list[tuple[str, bytes]]:
    """The name and content of an ONNX file, and of the weights files that it names."""
    from convlens.scene.onnx_import.files import parse

    content = _read_model(path)
    entries = (
        entry for tensor in parse(content, path.name).graph.initializer for entry in tensor.external_data
    )
    locations = {PureWindowsPath(str(entry.value)) for entry in entries if entry.key == "location"}
    if len({each.name for each in locations}) < len(locations):
        raise SceneError(
            "two of this model's weights files have one name; save it with a single weights file"
        )
    found = ((each.name, _weights_file(path, each)) for each in locations)
    return [(path.name, content), *((name, _read_model(file)) for name, file in found if file)]


def _weights_file(model: Path, location: PureWindowsPath) -> Path | None:
    """Only inside the model's folder. In a download cache, the model and its weights link to another one."""
    folders = (model.parent.resolve(), model.resolve().parent)
    for file in (model.parent / location.as_posix(), model.parent / location.name):
        if file.is_file() and any(map(file.resolve().is_relative_to, folders)):
            return file
    return None


def _read_model(path: Path) -> bytes:
    if (size := path.stat().st_size) > _LARGEST_MODEL:
        raise SceneError(f"{path.name} has {size:,} bytes, and one ONNX file holds {_LARGEST_MODEL:,}")
    return path.read_bytes()
