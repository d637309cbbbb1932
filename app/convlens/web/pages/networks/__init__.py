"""Real networks: the overview, the trail of terms, the drawing pad and model files."""

from fastapi import APIRouter

from convlens.web.pages.networks import draw, evidence, gallery, models, overview, photos, setup, why

ROUTERS: tuple[APIRouter, ...] = (
    overview.router,
    photos.router,
    why.router,
    evidence.router,
    gallery.router,
    draw.router,
    models.router,
    setup.router,
)
