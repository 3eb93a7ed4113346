"""Peak memory of `bystander compare` on simulated ratings whose tables of items × options would be huge.

python -m benchmarks.report_memory [SHAPE ...]

Memory is the sum of the command's processes' peaks, read from /proc, so this needs Linux.
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import yaml

from benchmarks.report_speed import MOST_MEGABYTES, measure_command


@dataclass(frozen=True)
class Shape:
    items: int
    variables: int
    options: int
    type: str = "scale"
    ratings_per_item: int = 2
    items_per_rater: int = 30
    models: int = 1
    samples: int = 2


SHAPES = {
    "sliders": Shape(items=9_000, variables=40, options=101),
    "choices": Shape(items=9_000, variables=40, options=101, type="choice"),
    "options": Shape(items=9_000, variables=1, options=5_000, type="choice"),
    "raters": Shape(items=40, variables=10, options=101, ratings_per_item=2_500, items_per_rater=2),
    "models": Shape(items=1_000, variables=5, options=101, models=50),
}


def rows(shape: Shape) -> Iterator[tuple[str, str, str, str, int]]:
    rng = Random(1)
    for item in range(shape.items):
        batch = item // shape.items_per_rater
        respondents = [(f"r{turn}-{batch}", "human") for turn in range(shape.ratings_per_item)]
        respondents += [(f"model-{number}", "model") for number in range(shape.models)] * shape.samples
        for variable in range(shape.variables):
            level = rng.uniform(0, shape.options)
            for name, kind in respondents:
                yield name, kind, f"i{item}", f"q{variable}", int(rng.gauss(level, shape.options / 10)) % shape.options


def write_files(shape: Shape, folder: Path) -> None:
    options = list(range(shape.options))
    questions = [{"key": f"q{n}", "type": shape.type, "text": "?", "options": options} for n in range(shape.variables)]
    (folder / "questions.yaml").write_text(yaml.safe_dump({"questions": questions}))
    with (folder / "ratings.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["respondent", "kind", "item", "question", "value"])
        writer.writerows(rows(shape))


def run(name: str, folder: Path) -> bool:
    shape = SHAPES[name]
    write_files(shape, folder)
    arguments = ["compare", folder / "ratings.csv", "--questions", folder / "questions.yaml", "--out", folder / name]
    seconds, cpu, megabytes = measure_command(list(map(str, arguments)))
    answers = shape.items * shape.variables * (shape.ratings_per_item + shape.models * shape.samples)
    sizes = [
        shape.items,
        shape.variables,
        shape.options,
        shape.models,
        answers,
        round(seconds),
        round(cpu),
        round(megabytes),
    ]
    print(f"| {name} |", " | ".join(f"{size:,}" for size in sizes), "|", flush=True)
    return megabytes <= MOST_MEGABYTES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"any of {', '.join(SHAPES)}; all by default")
    names = parser.parse_args().shapes or list(SHAPES)
    if unknown := set(names) - set(SHAPES):
        parser.error(f"there is no shape {min(unknown)!r}")
    print("| Shape | Items | Variables | Options | Models | Answers | Seconds | CPU seconds | Peak MB |")
    print("|---" + "|--:" * 8 + "|")
    with TemporaryDirectory() as scratch:
        fits = [run(name, Path(scratch)) for name in names]
    sys.exit(not all(fits))
