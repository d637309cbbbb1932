"""Where the stylesheets, scripts and fonts are, in a checkout or once installed."""

from pathlib import Path

import convlens_static

STATIC = Path(next(iter(convlens_static.__path__)))
