"""The REST API, under /api/v1."""

from convlens.web.api import (
    backward,
    data,
    figure,
    heatmap,
    models,
    one_call,
    practice,
    rooms,
    scenes,
    summary,
    training,
)

API_ROUTERS = (
    one_call.router,
    scenes.router,
    backward.router,
    heatmap.router,
    models.router,
    data.router,
    summary.router,
    practice.router,
    rooms.router,
    figure.router,
    training.router,
)
