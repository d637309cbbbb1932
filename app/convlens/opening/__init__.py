"""Brings a model and a picture into a scene. The page, the command and Python all come this way."""
