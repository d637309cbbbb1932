"""Seeded questions, and marking that names the mistake."""

from convlens.course.practice.marking import Marking, mark
from convlens.course.practice.question import Question
from convlens.course.practice.topics import LARGEST_SEED, TOPICS, ask

__all__ = ["LARGEST_SEED", "TOPICS", "Marking", "Question", "ask", "mark"]
