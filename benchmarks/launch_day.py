"""Raters under load: beside oTree, in a crowd, in a study ten times the size, and bytes over the wire.

python -m benchmarks.launch_day [peer] [crowd] [scale] [weight]

Both servers meet the same client, load/raters.py, in the same run. `peer` installs oTree in a temporary folder.
It exits with 1 if a figure misses its target.
"""

import argparse
import csv
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from tests.support.install import ROOT, Install, eventually
from tests.support.model_server import ModelServer
from tests.support.services import Postgres

CODE = "BENCH-COMPLETE"
CPU, WAIT = "server_cpu_s_per_rater", "p95_next_page_s"
# Stored raters are made as a simulation's are. The study then stops being one, in this throwaway install.
FILL = """
from annotation.studies.amendments import amendment_of_settings
from annotation.models import Study
from annotation.questions.simulator import Simulator
from surveys.simulation import simulate_raters
study = Study.objects.get()
study.is_simulation = True
simulate_raters(study, Simulator({}, seed=1))
amendment_of_settings(study, ratings_per_item=5).apply(actor="benchmark")
"""

Verdicts = Iterator[tuple[str, bool]]


@contextmanager
def site(*, copies: int = 1, stored_ratings: int = 0, database_url: str = "") -> Iterator[Install]:
    """The NormReact-style study with no checks, as the oTree study has none."""
    with TemporaryDirectory() as folder, Install(Path(folder)) as install:
        install.env |= {"DATABASE_URL": database_url} if database_url else {}
        with (ROOT / "fixtures/normreact/items.csv").open(encoding="utf-8") as file:
            items = list(csv.DictReader(file))
        with (install.folder / "items.csv").open("w", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(items[0]))
            writer.writeheader()
            for copy in range(copies):
                writer.writerows(item | {key: f"{copy}-{item[key]}" for key in ("id", "scenario")} for item in items)
        keys = {
            "extends": "normreact",
            "slug": "bench",
            "items": "items.csv",
            "checks": [],
            "completion": {"code": CODE},
        }
        (install.folder / "study.yaml").write_text(json.dumps(keys | {"ratings_per_item": stored_ratings or 3}))
        install.run("study", "create", "study.yaml")
        if stored_ratings:
            install.run("shell", "--command", FILL)
        install.run("study", "open", "bench")
        install.up()
        yield install


def wait_for_worker(install: Install) -> None:
    eventually(lambda: any(install.data_dir.glob("cache/*.djcache")))  # its heartbeat
    time.sleep(3)


def load(bench: Path, install: Install, raters: int, at_once: int) -> dict[str, Any]:
    link = f"{install.url}/s/bench/?PROLIFIC_PID={{pid}}&STUDY_ID=s&SESSION_ID={{pid}}"
    sizes = ["--raters", raters, "--concurrency", at_once, "--server-pid", install.server.pid]
    return figures([sys.executable, "-B", bench / "raters.py", link, "--code", CODE, *sizes])


def figures(command: list[Any]) -> dict[str, Any]:
    return dict(json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE).stdout))


def peer(bench: Path) -> Verdicts:
    for at_once in (25, 100):
        theirs = figures([bench / "otree.sh", 200, at_once])
        with site() as install:
            wait_for_worker(install)  # as otree.sh keeps its worker's start out of the measurement
            ours = load(bench, install, 200, at_once)
        yield f"{at_once} at once: {ours['failed']} of 200 failed here, {theirs['failed']} on oTree", not ours["failed"]
        for name, key, most in (("CPU per rater", CPU, 1 / 4), ("p95 wait", WAIT, 1 / 2)):
            ratio = ours[key] / theirs[key]
            yield (
                f"{at_once} at once, {name}: {ours[key]:.3f} s to oTree's {theirs[key]:.3f} s, {ratio:.2f}",
                ratio <= most,
            )


def crowd(bench: Path) -> Verdicts:
    for name in ("SQLite", "PostgreSQL"):
        with ExitStack() as stack:
            url = stack.enter_context(Postgres()).new_database() if name == "PostgreSQL" else ""
            model, install = map(stack.enter_context, (ModelServer(), site(stored_ratings=1, database_url=url)))
            install.run("run", "bench", "--model", "openai:stand-in", "--base-url", model.url, "--samples", 20)
            command = [*install.command, "report", "bench", "--out", "report"]
            with subprocess.Popen(command, cwd=install.folder, env=install.env, stderr=subprocess.DEVNULL) as report:
                before, ours = len(model.requests), load(bench, install, 500, 500)
                calls = len(model.requests) - before
            summary = (
                f"{ours['failed']} failed, p95 wait {ours[WAIT]:.1f} s, {calls} model calls {ours['errors'] or ''}"
            )
            yield f"500 at once on {name}: {summary}", not ours["failed"] and calls > 0 and report.returncode == 0


def scale(bench: Path) -> Verdicts:
    with site(stored_ratings=2) as small, site(copies=10, stored_ratings=2) as large:
        for install in (small, large):
            wait_for_worker(install)
        rounds = [[load(bench, install, 100, 25)[CPU] for install in (small, large)] for _ in range(3)]
    one, ten = map(median, zip(*rounds, strict=True))
    yield (
        f"CPU per rater with 900 items and 1,800 responses: {one:.3f} s; with ten times both: {ten:.3f} s",
        ten <= 1.2 * one,
    )


def weight(bench: Path) -> Verdicts:
    with site() as install, httpx.Client(base_url=install.url, follow_redirects=True, trust_env=False) as browser:
        instructions = browser.post("/s/bench/", data={"consent": "yes"})
        page = browser.post(instructions.url, data={"_step": "instructions"})
        replies = (page, browser.get("/static/bystander.css"), browser.get("/static/rater.js"))
        sizes = [reply.raise_for_status().num_bytes_downloaded for reply in replies]
    figure = "A scenario page is {:,} bytes over the wire, its stylesheet {:,} and its script {:,}".format(*sizes)
    yield figure, sum(sizes) <= 30_000


def main() -> int:
    parts = {part.__name__: part for part in (peer, crowd, scale, weight)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}; all by default")
    parser.add_argument("--bench", type=Path, default=ROOT / "benchmarks/load", help="a folder like load/")
    options = parser.parse_args()
    if not (options.bench / "raters.py").is_file() or set(options.parts) - set(parts):
        parser.error("name known parts, and with --bench a folder that holds raters.py")
    missed = 0
    for name in options.parts or parts:
        for line, is_met in parts[name](options.bench.resolve()):
            print(line if is_met else f"{line}  MISSED", flush=True)
            missed += not is_met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
