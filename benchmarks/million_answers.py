"""Imports and exports one million simulated answers with the real commands, on a scratch SQLite install.

    python benchmarks/million_answers.py [--answers N] [--variables 40 2] [--formats csv parquet]

While the import runs, a stand-in for a rater asks for the write lock ten times a second.
"""

import argparse
import csv
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

import yaml

ITEMS, ITEMS_PER_RATER = 1_000, 5
LIMIT_SECONDS, LIMIT_MEGABYTES = 30, 500


def write_inputs(folder: Path, answers: int, variables: int) -> None:
    questions = [
        {"key": f"q{n}", "type": "scale", "text": "How much?", "options": [1, 2, 3, 4, 5]} for n in range(variables)
    ]
    (folder / "items.csv").write_text("id,text\n" + "".join(f"item-{n},Thing {n}.\n" for n in range(ITEMS)))
    for slug in ("first", "second"):
        (folder / f"{slug}.yaml").write_text(
            yaml.safe_dump({"slug": slug, "items": "items.csv", "questions": questions})
        )
    rng = random.Random(0)
    with (folder / "ratings.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["respondent", "kind", "item", "question", "value"])
        for number in range(answers):
            response, variable = divmod(number, variables)
            row = f"rater-{response // ITEMS_PER_RATER:07}", "human", f"item-{response % ITEMS}", f"q{variable}"
            writer.writerow([*row, rng.randint(1, 5)])


def run(folder: Path, *arguments: str) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and peak megabytes."""
    environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
    environment["BYSTANDER_DATA_DIR"] = str(folder / "data")
    started = time.perf_counter()
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "bystander", *arguments]
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6


def time_the_lock(folder: Path, waits: list[float], stop: threading.Event) -> None:
    with closing(sqlite3.connect(folder / "data" / "bystander.sqlite3", timeout=60, isolation_level=None)) as database:
        while not stop.wait(0.1):
            started = time.perf_counter()
            database.execute("BEGIN IMMEDIATE")
            database.execute("COMMIT")
            waits.append(time.perf_counter() - started)


def measure(folder: Path, label: str, *arguments: str) -> bool:
    waits: list[float] = []
    stop = threading.Event()
    rater = threading.Thread(target=time_the_lock, args=(folder, waits, stop))
    rater.start()
    try:
        seconds, cpu, megabytes = run(folder, *arguments)
    finally:
        stop.set()
        rater.join()
    print(f"| {label} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} | {max(waits, default=0):.2f} |", flush=True)
    return seconds <= LIMIT_SECONDS and megabytes <= LIMIT_MEGABYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=1_000_000)
    parser.add_argument("--variables", type=int, nargs="+", default=[40, 2], help="answers in each response")
    parser.add_argument("--formats", nargs="*", default=[], help="more formats to export, which have no target")
    options = parser.parse_args()
    print("| Step | Seconds | CPU seconds | Peak MB | A rater's longest wait, seconds |\n|---|---|---|---|---|")
    met = []
    for variables in options.variables:
        with tempfile.TemporaryDirectory() as scratch:
            folder, size = Path(scratch), f"{variables} variables"
            write_inputs(folder, options.answers, variables)
            for slug in ("first", "second"):
                run(folder, "study", "create", f"{slug}.yaml")
            met += [
                measure(folder, f"Import, {size}", "import", "first", "ratings.csv"),
                measure(folder, f"Export long, {size}", "export", "first", "ratings", "--out", "long.csv"),
                measure(folder, f"Export wide, {size}", "export", "first", "wide", "--out", "wide.csv"),
                measure(folder, f"Import that long export, {size}", "import", "second", "long.csv"),
            ]
            with (folder / "long.csv").open() as exported:
                if (count := sum(1 for _ in exported) - 1) != options.answers:
                    sys.exit(f"{count:,} answers came out, and {options.answers:,} went in.")
            for format in options.formats:
                measure(
                    folder, f"Export long as {format}, {size}", "export", "first", "ratings", "--out", f"x.{format}"
                )
    if not all(met):
        sys.exit(f"Over {LIMIT_SECONDS} s or {LIMIT_MEGABYTES} MB.")


if __name__ == "__main__":
    main()
