"""Time a build beside the baseline, the floor and Inspect AI's viewer, all in one run."""

import argparse
import json
import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.growth import time_growth
from benchmarks.timing import GALLERY, Timing, timed


def contender(*arguments: object) -> Timing:
    return timed(sys.executable, "-m", "benchmarks.contenders", *arguments)


def report(name: str, timing: Timing, baseline: Timing | None) -> None:
    speed = f"{baseline.seconds / timing.seconds:7.1f}× baseline" if baseline else ""
    print(f"{name:22}{timing.seconds:7.2f} s{timing.peak_megabytes:6.0f} MB{speed}", flush=True)


def time_builds(run: Path, site: Path, jobs: list[int], baseline: Timing | None) -> None:
    config = run.with_name("gallery.toml")
    for name in ("cold build", "unchanged rebuild", "one verdict changed"):
        if name == "one verdict changed":
            config.write_text(
                '[[verdicts]]\nproblem = "problem-1"\narm = "first"\nsample = 0\n'
                'verdict = "correct"\n'
            )
        flags = [f"--jobs={count}" for count in jobs]
        timing = timed(*GALLERY, "build", run, site, *flags)
        report(name, timing, baseline)
        print(f"    {timing.output.partition('. Open')[0]}")


def time_viewers(run: Path, site: Path) -> None:
    """Both viewers are asked for the same trace, and must show some of its words."""
    with run.open(encoding="utf-8") as file:
        first = json.loads(file.readline())
    words = re.search(r"(?:[a-z]{3,} ){3}[a-z]{3,}", first["completion"])
    trace = f"text={words[0] if words else first['id']}"
    visits = {
        "gallery, one trace": (site, "p/problem-0.html#first", trace),
        "gallery, overview": (site, "index.html?sort=longest", ".sorted li"),
    }
    if inspect := shutil.which("inspect"):
        logs, bundle = run.with_name("logs"), run.with_name("bundle")
        writer = Path(__file__).with_name("inspect_logs.py")
        timed(Path(inspect).resolve().with_name("python"), "-P", writer, run, logs)
        command = (inspect, "view", "bundle", "--log-dir", logs, "--output-dir", bundle)
        report("inspect view bundle", timed(*command), None)
        address = "index.html#/logs/first.eval/samples/sample/problem-0/1/messages"
        visits["Inspect, one trace"] = (bundle, address, trace)
    else:
        print("Inspect AI is not on PATH, so its viewer is not measured.")
    if not (chromium := shutil.which("chromium")):
        print("Chromium is not on PATH, so no page is measured.")
        return
    from benchmarks.browser import visit  # Last, as children inherit this process's peak memory.

    for name, target in visits.items():
        seconds, transferred, fonts = visit(chromium, *target)
        print(f"{name:22}{seconds:7.2f} s{transferred / 1e3:6.0f} kB + fonts {fonts / 1e3:.0f} kB")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument(
        "inputs",
        nargs="*",
        help="results to draw traces from, each with an optional .toml after it",
    )
    parser.add_argument("--megabytes", type=float, default=50)
    parser.add_argument("--jobs", type=int, nargs=1, default=[])
    parser.add_argument("--builds-only", action="store_true", help="skip the comparisons")
    parser.add_argument("--growth", action="store_true", help="time awkward shapes instead")
    arguments = parser.parse_args()
    if arguments.growth:
        time_growth()
        return

    with tempfile.TemporaryDirectory(prefix="gallery-bench-") as scratch:
        run, site = Path(scratch, "run.jsonl"), Path(scratch, "site")
        contender("prepare", run, arguments.megabytes, *arguments.inputs)
        print(
            f"{run.stat().st_size / 1e6:.0f} MB of JSON Lines; {os.cpu_count()} cores, "
            f"{platform.machine()}, Python {platform.python_version()}"
        )
        baseline = None
        if not arguments.builds_only:
            baseline = contender("baseline", run)
            report("baseline", baseline, baseline)
            report("floor", contender("floor", run, Path(scratch, "floor.html")), baseline)
        time_builds(run, site, arguments.jobs, baseline)
        if not arguments.builds_only:
            time_viewers(run, site)


if __name__ == "__main__":
    main()
