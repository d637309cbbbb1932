"""Looking into a scene and taking it away: counts, receptive fields and sharing."""

from convlens.web.pages.inspect import counts, share, wiring

ROUTERS = (counts.router, share.router, wiring.router)
