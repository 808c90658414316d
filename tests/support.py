"""Small tools that several test files use."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
CASES = Path(__file__).parent / "cases"


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def command(*args):
    return [sys.executable, "-m", "gallery", *map(str, args)]


def run(*args, **options):
    """Run the real command."""
    return subprocess.run(command(*args), capture_output=True, encoding="utf-8", **options)
