"""Decides each sample's verdict, and who gave it."""

from gallery.grade.expected import short_expected
from gallery.grade.verdict import Grader, answer_key, answer_keys, compare

__all__ = ["Grader", "answer_key", "answer_keys", "compare", "short_expected"]
