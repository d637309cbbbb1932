"""The walkthrough as a notebook's output."""

import operator
from html import escape


class Walkthrough:
    """An offline file in a frame of its own, so that no two in a notebook share a script or a key."""

    def __init__(self, page: str, height: int) -> None:
        self._page, self._height = page, operator.index(height)

    def __repr__(self) -> str:
        return "<convlens walkthrough: trust the notebook to see it>"

    def _repr_html_(self) -> str:
        return (
            '<iframe title="convlens walkthrough" sandbox="allow-scripts" allowfullscreen '
            f'style="box-sizing:border-box;width:100%;height:{self._height}px;'
            'border:1px solid #8884;border-radius:8px" '
            f'srcdoc="{escape(self._page)}"></iframe>'
        )
