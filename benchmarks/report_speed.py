"""Times `bystander report` on a simulated NormReact study of the paper's size, and on ten times as much.

python benchmarks/report_speed.py [--scales 1 10] [--keep FOLDER]
python benchmarks/report_speed.py --beside CHECKOUT [--rounds 5] [--compare RATINGS QUESTIONS] [--keep FOLDER]

The paper's size is 900 items, 2,700 human responses, and six models at 5 samples. Only the command is timed, from
start to exit. Memory is the sum of its processes' peaks, read from /proc, so this needs Linux.

With --beside it times the paper's size here and in a checkout of another release, in turns, and fails if the median
here is the longer. Each makes its own study. --compare holds `bystander compare` on those files to the same time.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

MODELS = {"hosted": ["model-a", "model-b", "model-c"], "open": ["model-d", "model-e", "model-f"]}
SAMPLES = 5
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 20, 1_000, 12
HERE = Path(__file__).resolve().parent.parent


def make_study(slug: str, scale: int) -> None:
    import yaml
    from django.conf import settings

    from annotation.files.study_file.reading import bundled_studies, read_study
    from annotation.imports.importing import include_imported, store_ratings
    from annotation.models import Study
    from annotation.questions.simulator import Simulator
    from annotation.respondents.ratings import MODEL, Rating
    from annotation.studies.lifecycle import create_study
    from surveys.simulation import simulate_raters

    if Study.objects.filter(slug=slug).exists():
        return
    file = read_study(bundled_studies()["normreact"])
    items = [
        replace(item, key=f"{item.key}-{n}", scenario=f"{item.scenario}-{n}")
        for n in range(scale)
        for item in file.items
    ]
    spec = file.spec.model_copy(update={"slug": slug, "model_groups": MODELS})
    study = create_study(replace(file, spec=spec, items=items), actor="benchmark", is_simulation=True)
    tendencies = yaml.safe_load((settings.BUNDLED_STUDIES_DIR / "normreact" / "simulation.yaml").read_text())
    simulate_raters(study, Simulator(tendencies["raters"], seed=1))
    for number, label in enumerate(label for group in MODELS.values() for label in group):
        simulator = Simulator(
            tendencies["model" if number else "raters"], seed=2 + number, decisiveness=1 + 0.2 * number
        )
        ratings = [
            Rating(label, MODEL, item.key, item.scenario, sample, simulator.answer(study.instrument, item))
            for item in study.items.all()
            for sample in range(SAMPLES)
        ]
        store_ratings(study, ratings)
        include_imported(study, {label})


def peaks_below(pid: int) -> dict[int, int]:
    """Kilobytes, by process."""
    peaks = {}
    with suppress(OSError, IndexError):
        peaks[pid] = int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                peaks |= peaks_below(int(child))
    return peaks


def measure(slug: str, out: Path) -> tuple[float, float, float]:
    return measure_command(["report", slug, "--out", str(out)])


def measure_command(arguments: list[str], **process_options: Any) -> tuple[float, float, float]:
    """Seconds, CPU seconds and megabytes."""
    before, start, peaks = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), {}
    command = [sys.executable, "-m", "bystander", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **process_options) as process:
        while process.poll() is None:
            peaks |= peaks_below(process.pid)
            time.sleep(0.1)
    if process.returncode:
        sys.exit("The report failed.")
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, sum(peaks.values()) / 1_000


def run(folder: Path, scales: list[int]) -> bool:
    os.environ |= {"BYSTANDER_DATA_DIR": str(folder), "DJANGO_SETTINGS_MODULE": "bystander.settings"}
    for name in ("DATABASE_URL", "REDIS_URL"):
        os.environ.pop(name, None)
    subprocess.run([sys.executable, "-m", "bystander", "migrate", "--verbosity", "0"], check=True)
    import django

    django.setup()
    is_within = True
    print("| Items | Seconds | CPU seconds | Peak MB | Limit | Within it |\n|---|---|---|---|---|---|")
    for scale in scales:
        make_study(f"speed-{scale}", scale)
        seconds, cpu, megabytes = measure(f"speed-{scale}", folder / f"report-{scale}")
        allowance = 1 if scale == 1 else MOST_GROWTH * scale / 10
        fits = seconds <= MOST_SECONDS * allowance and megabytes <= MOST_MEGABYTES * allowance
        limit = f"{MOST_SECONDS * allowance:g} s, {MOST_MEGABYTES * allowance / 1_000:g} GB"
        print(
            f"| {900 * scale:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:,.0f} | {limit} | {'yes' if fits else 'no'} |"
        )
        is_within &= fits
    return is_within


def environment_for(checkout: Path, folder: Path) -> dict[str, str]:
    """Runs a checkout's code on a data folder of its own, with bytecode kept, as it is once installed."""
    left_out = ("DATABASE_URL", "REDIS_URL", "PYTHONDONTWRITEBYTECODE")
    kept = {name: value for name, value in os.environ.items() if name not in left_out}
    own = {"PYTHONPATH": checkout, "BYSTANDER_DATA_DIR": folder / "data", "PYTHONPYCACHEPREFIX": folder / "bytecode"}
    return kept | {name: str(path) for name, path in own.items()}


def run_beside(folder: Path, other: Path, rounds: int, compared: list[Path]) -> bool:
    commands = {}
    for name, checkout in {"other": other, "here": HERE}.items():
        process: dict[str, Any] = {"cwd": checkout, "env": environment_for(checkout, folder / name)}
        # Its own benchmark makes its study, and compiles its code. Whether that run is in time is not the question.
        making = ["benchmarks/report_speed.py", "--scales", "1", "--keep", str(folder / name / "data")]
        subprocess.run([sys.executable, *making], stdout=subprocess.DEVNULL, check=False, **process)
        commands[f"report, {checkout}"] = (["report", "speed-1", "--out", str(folder / name / "report")], process)
    if compared:
        ratings, questions = (str(path.resolve()) for path in compared)
        arguments = ["compare", ratings, "--questions", questions, "--out", str(folder / "compared")]
        commands[f"compare, {compared[0]}"] = (arguments, process)

    measured: dict[str, list[tuple[float, float, float]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, (arguments, process) in commands.items():
            measured[name].append(measure_command(arguments, **process))
    print("| Command | Median seconds | Range | Median CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
    medians: list[float] = []
    for name, runs in measured.items():
        seconds, cpu, megabytes = zip(*runs, strict=True)
        medians.append(median(seconds))
        spread = f"{min(seconds):.1f} to {max(seconds):.1f}"
        print(f"| {name} | {medians[-1]:.1f} | {spread} | {median(cpu):.1f} | {max(megabytes):,.0f} |")
    return max(medians[1:]) <= medians[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the studies and reports here, to use again")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="another release, to time side by side")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--compare", type=Path, nargs=2, default=[], metavar=("RATINGS", "QUESTIONS"))
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        if options.beside:
            sys.exit(not run_beside(folder, options.beside.resolve(), options.rounds, options.compare))
        sys.exit(not run(folder, options.scales))
