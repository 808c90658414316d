"""Compiled templates, kept apart from Jinja so that they can be taken in before it is imported.

Compiling takes longer than a small build. `serve` builds again and again, and a large build gets
its templates from a worker that compiled them while the input was being read.
"""

BYTECODE: dict[str, bytes] = {}
