"""Looking into a scene and taking it away: counts, receptive fields and sharing, with their REST routes."""

from convlens.web.api import data, summary
from convlens.web.pages.inspect import counts, share, wiring

ROUTERS = (data.router, summary.router, counts.router, share.router, wiring.router)
