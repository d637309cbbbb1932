"""The REST API, under /api/v1."""

from convlens.web.api import data, figure, models, one_call, practice, scenes, summary, training

API_ROUTERS = (
    one_call.router,
    scenes.router,
    models.router,
    data.router,
    summary.router,
    practice.router,
    figure.router,
    training.router,
)
