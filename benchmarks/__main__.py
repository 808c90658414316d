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
from benchmarks.preview import waits
from benchmarks.timing import GALLERY, Timing, timed

SHARE = "--page-share=0.05"
STEPS, LONG_STEPS = 40, 500


def contender(*arguments: object) -> Timing:
    return timed(sys.executable, "-m", "benchmarks.contenders", *arguments)


def report(name: str, timing: Timing, baseline: Timing | None) -> None:
    speed = f"{baseline.seconds / timing.seconds:7.1f}× baseline" if baseline else ""
    print(f"{name:22}{timing.seconds:7.2f} s{timing.peak_megabytes:6.0f} MB{speed}", flush=True)


def report_share(name: str, seconds: float, cold: Timing) -> None:
    print(f"{name:22}{seconds:7.2f} s{seconds / cold.seconds:16.2f} of a cold build", flush=True)


def time_build(name: str, *arguments: object, baseline: Timing | None = None) -> Timing:
    timing = timed(*GALLERY, "build", *arguments, quiet=True)
    report(name, timing, baseline)
    print(f"    {timing.output.splitlines()[-1].partition('. Open')[0]}")
    return timing


def time_builds(run: Path, site: Path, flags: list[str], baseline: Timing | None) -> None:
    cold = time_build("cold build", run, site, *flags, baseline=baseline)
    time_build("unchanged rebuild", run, site, *flags, baseline=baseline)
    config = run.with_name("gallery.toml")
    config.write_text(
        '[[verdicts]]\nproblem = "problem-1"\narm = "first"\nsample = 0\nverdict = "correct"\n'
    )
    time_build("one verdict changed", run, site, *flags, baseline=baseline)
    config.unlink()
    shared = timed(*GALLERY, "build", run, site.with_name("shared"), SHARE, *flags, quiet=True)
    report_share(SHARE, shared.seconds, cold)
    for name, seconds in waits(run, flags):
        report_share(name, seconds, cold)


def time_next_step(run: Path, flags: list[str]) -> None:
    last = run / f"{STEPS + 1}.jsonl"
    aside, site = last.rename(run.with_name(last.name)), run.with_name("steps-site")
    cold = time_build(f"{STEPS} steps", run, site, *flags)
    aside.rename(last)
    report_share(
        "one more step", timed(*GALLERY, "build", run, site, *flags, quiet=True).seconds, cold
    )


def time_long_run(run: Path, flags: list[str]) -> None:
    """Its first tenth shows whether time grows in proportion."""
    tenth = [run / f"{step + 1}.jsonl" for step in range(LONG_STEPS // 10)]
    time_build(f"{len(tenth)} steps", *tenth, run.with_name("tenth"), SHARE, *flags)
    time_build(f"{LONG_STEPS} steps", run, run.with_name("whole"), SHARE, *flags)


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
    parser.add_argument("--megabytes", type=float, help="default: 50, or 1000 with --long-run")
    parser.add_argument("--jobs", type=int, nargs=1, default=[])
    parser.add_argument("--builds-only", action="store_true", help="skip the comparisons")
    parser.add_argument("--growth", action="store_true", help="time awkward shapes instead")
    parser.add_argument("--long-run", action="store_true", help="time a run of 500 steps instead")
    arguments = parser.parse_args()
    megabytes = arguments.megabytes or (1000 if arguments.long_run else 50)
    flags = [f"--jobs={count}" for count in arguments.jobs]
    if arguments.growth:
        time_growth()
        return

    with tempfile.TemporaryDirectory(prefix="gallery-bench-") as scratch:
        run, site = Path(scratch, "run.jsonl"), Path(scratch, "site")
        steps = Path(scratch, "steps")
        print(
            f"{megabytes:.0f} MB of JSON Lines; {os.cpu_count()} cores, "
            f"{platform.machine()}, Python {platform.python_version()}"
        )
        if arguments.long_run:
            contender("prepare", steps, megabytes, LONG_STEPS, *arguments.inputs)
            time_long_run(steps, flags)
            return
        contender("prepare", run, megabytes, 0, *arguments.inputs)
        contender("prepare", steps, megabytes, STEPS + 1, *arguments.inputs)
        baseline = None
        if not arguments.builds_only:
            baseline = contender("baseline", run)
            report("baseline", baseline, baseline)
            report("floor", contender("floor", run, Path(scratch, "floor.html")), baseline)
        time_builds(run, site, flags, baseline)
        time_next_step(steps, flags)
        if not arguments.builds_only:
            time_viewers(run, site)


if __name__ == "__main__":
    main()
