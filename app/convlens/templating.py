"""The Jinja environment."""

from collections.abc import Mapping
from typing import Any

import convlens_templates
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.runtime import Context

from convlens.words import capitalised, counted, dims


class _ReleasingTemplate(Template):
    """A macro and its context refer to each other, which would keep a page's whole run in memory."""

    def render(self, *args: Any, **kwargs: Any) -> str:
        contexts: list[Context] = []
        try:
            return super().render(*args, **kwargs, _contexts=contexts)
        finally:
            while contexts:
                contexts.pop().vars.clear()

    def new_context(
        self,
        vars: dict[str, Any] | None = None,
        shared: bool = False,
        locals: Mapping[str, Any] | None = None,
    ) -> Context:
        context = super().new_context(vars, shared, locals)
        # An included template inherits the list. A plain import, which Jinja keeps for later, does not.
        context.get("_contexts", []).append(context)
        return context


TEMPLATES = Environment(
    loader=FileSystemLoader(next(iter(convlens_templates.__path__))),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.template_class = _ReleasingTemplate
TEMPLATES.filters.update(capitalised=capitalised, dims=dims, counted=counted)
