"""Lessons and practice questions, on the same pictures as every other page."""
