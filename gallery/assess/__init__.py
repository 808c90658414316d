"""A problem to its row: parse, count, grade, find landmarks and label."""
