"""Files that leave the server."""

from fastapi import APIRouter

from convlens.web.api import figure
from convlens.web.pages.exports import dialog

ROUTERS: tuple[APIRouter, ...] = (figure.router, dialog.router)
