"""A problem to its row: parse, count and grade."""
