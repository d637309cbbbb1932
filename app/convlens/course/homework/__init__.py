"""Question banks for Moodle, Canvas and spreadsheets."""

from convlens.course.homework.formats import FORMATS, bank_file

__all__ = ["FORMATS", "bank_file"]
