"""Files that leave the server."""

from convlens.web.pages.exports import dialog

ROUTERS = (dialog.router,)
