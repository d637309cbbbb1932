"""A scene's counts, as a table or as plain data."""

from html import escape
from typing import Any

from convlens.engine.counts import count
from convlens.engine.network import Network
from convlens.words import dims

_HEADINGS = ("Layer", "Name", "Type", "Shape", "Parameters", "Connections", "Sees")
_WORDS = (1, 2)


class Summary:
    """`parameters` has the biases, and `connections` does not."""

    def __init__(self, network: Network) -> None:
        counts = count(network)
        self.input_shape: list[int] = list(network.input_shape)
        self.parameters: int = counts.parameters
        self.connections: int = counts.connections
        self.layers: list[dict[str, Any]] = [
            {
                "name": each.layer.name,
                "type": each.layer.type,
                "shape": list(each.layer.shape),
                "parameters": each.parameters,
                "connections": each.connections,
                "receptive_field": list(each.receptive_field),
            }
            for each in counts.layers
        ]
        # Why the layers end before the model does, if they do.
        self.fault: str | None = str(network.fault) if network.fault else None

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def _rows(self) -> list[tuple[str, ...]]:
        layers = (
            (
                *(str(index), layer["name"], layer["type"], dims(layer["shape"])),
                *(f"{layer['parameters']:,}", f"{layer['connections']:,}", dims(layer["receptive_field"])),
            )
            for index, layer in enumerate(self.layers)
        )
        total = "Total so far" if self.fault else "Total"
        return [
            _HEADINGS,
            ("", "input", "", dims(self.input_shape), "", "", ""),
            *layers,
            ("", total, "", "", f"{self.parameters:,}", f"{self.connections:,}", ""),
        ]

    def __repr__(self) -> str:
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            "  ".join(
                f"{cell:{'<' if at in _WORDS else '>'}{widths[at]}}" for at, cell in enumerate(row)
            ).rstrip()
            for row in rows
        ]
        return "\n".join([*lines, f"\nStops here: {self.fault}"] if self.fault else lines)

    def _repr_html_(self) -> str:
        rows = (
            "".join(f"<td>{escape(cell)}</td>" if at else f"<th>{cell}</th>" for cell in row)
            for at, row in enumerate(self._rows())
        )
        fault = f"<p>Stops here: {escape(self.fault)}</p>" if self.fault else ""
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>{fault}"
