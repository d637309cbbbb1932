"""Checks a student's own code against the engine: cases → answers → slips → a report."""
