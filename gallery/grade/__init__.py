"""Decides each sample's verdict, and who gave it."""

from gallery.grade.checker import compare
from gallery.grade.expected import short_expected
from gallery.grade.grader import Grader
from gallery.grade.keys import answer_key, answer_keys

__all__ = ["Grader", "answer_key", "answer_keys", "compare", "short_expected"]
