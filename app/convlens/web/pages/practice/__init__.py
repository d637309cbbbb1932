"""Practice questions and worksheets, as pages and over REST."""

from convlens.web.api import practice
from convlens.web.pages.practice import questions, worksheets

ROUTERS = (practice.router, questions.router, worksheets.router)
