"""The Jinja environment and the folder of static files."""

from pathlib import Path

import convlens_static
import convlens_templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from convlens.words import capitalised, counted, dims

STATIC = Path(next(iter(convlens_static.__path__)))

TEMPLATES = Environment(
    loader=FileSystemLoader(next(iter(convlens_templates.__path__))),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters.update(capitalised=capitalised, dims=dims, counted=counted)
