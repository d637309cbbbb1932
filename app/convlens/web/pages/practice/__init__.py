"""Practice questions and worksheets."""

from convlens.web.pages.practice import questions, worksheets

ROUTERS = (questions.router, worksheets.router)
