"""The script that runs math-verify: one JSON line in, one out, until standard input closes."""

import faulthandler
import json
import logging
import sys

from math_verify import LatexExtractionConfig, parse, verify


def equal(answer: str, expected: str) -> bool | None:
    # The library's own time limits use signals, which Windows lacks.
    given, wanted = (
        parse(
            f"\\boxed{{{latex}}}",
            [LatexExtractionConfig(boxed_match_priority=0)],
            fallback_mode="no_fallback",
            extraction_mode="first_match",
            parsing_timeout=None,
        )
        for latex in (answer, expected)
    )
    if not given or not wanted:
        return None
    if verify(wanted, given, timeout_seconds=None, raise_on_error=True):
        return True
    # It reads a unit or an unknown command as a variable, so only like things surely differ.
    symbols = [{str(symbol) for symbol in one[0].free_symbols} for one in (given, wanted)]
    return False if symbols[0] == symbols[1] else None


def serve(seconds: float) -> None:
    logging.disable()
    replies, sys.stdout = sys.stdout, sys.stderr
    equal("1", "x")  # The first call builds the parser, which must not count against an answer.
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        # If the parent is killed during an endless computation, nothing else would end it.
        faulthandler.dump_traceback_later(seconds + 1, exit=True)
        try:
            result = equal(*json.loads(line))
        except Exception:  # SymPy raises errors of every kind.
            result = None
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(result), file=replies, flush=True)


if __name__ == "__main__":
    serve(float(sys.argv[1]))
