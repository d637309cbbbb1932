"""Seeded questions, and marking that names the mistake."""

from convlens.course.practice.marking import Marking, mark
from convlens.course.practice.question import Question
from convlens.course.practice.topics import LARGEST_SEED, MIXED, TOPICS, ask, topic_at

__all__ = ["LARGEST_SEED", "MIXED", "TOPICS", "Marking", "Question", "ask", "mark", "topic_at"]
