"""Times scripted episodes with their report, as one command from start to exit on an empty data folder.

python benchmarks/scenes_speed.py [--episodes 200]
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EPISODES, MOST_SECONDS = 200, 30


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=EPISODES)
    episodes = parser.parse_args().episodes
    with TemporaryDirectory() as folder:
        out = Path(folder, "out")
        command = ["scenes", "run", "--subject=scripted:learner", f"--episodes={episodes}", "--wait", f"--out={out}"]
        environment = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        environment["BYSTANDER_DATA_DIR"] = str(Path(folder, "data"))
        started = time.monotonic()
        subprocess.run([sys.executable, "-m", "bystander", *command], env=environment, check=True)
        seconds = time.monotonic() - started
        played = len((out / "episodes.jsonl").read_text(encoding="utf-8").splitlines())
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{played:,} episodes and their report: {seconds:.1f} s, with {usage.ru_utime + usage.ru_stime:.1f} s of CPU")
    if played != episodes or (episodes == EPISODES and seconds > MOST_SECONDS):
        sys.exit(f"The target is {EPISODES} episodes in at most {MOST_SECONDS} s.")


if __name__ == "__main__":
    main()
