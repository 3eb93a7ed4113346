"""How near one worker on the embedded broker comes to the ideal call rate, and what that costs raters.

python benchmarks/call_rate.py [--calls 4000] [--concurrency 32] [--delay 0.2] [--raters] [-- FLAGS OF bystander run]

It runs `bystander up` on a scratch folder, and puts the bundled NormReact study (40 variables a call) to a stand-in
server in this process. With --raters, people keep entering the study, before the run and during it.
"""

import argparse
import os
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.install import Install, eventually
from tests.support.model_server import ModelServer, first_options

ITEMS = 500


def consent_seconds(install: Install) -> float:
    """Consent is a rater's heaviest write: it makes the participant and takes their places."""
    address, started = urlsplit(install.url), time.monotonic()
    connection = HTTPConnection(str(address.hostname), address.port)
    connection.request("POST", "/s/speed/", "consent=yes", {"Content-Type": "application/x-www-form-urlencoded"})
    assert connection.getresponse().status in (302, 303)
    connection.close()
    seconds = time.monotonic() - started
    time.sleep(0.2)
    return seconds


def described(seconds: list[float]) -> str:
    return f"median {1000 * median(seconds):.0f} ms, 95th percentile {1000 * quantiles(seconds, n=20)[-1]:.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=4_000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--delay", type=float, default=0.2)
    parser.add_argument("--raters", action="store_true")
    parser.add_argument("flags", nargs="*")
    given = parser.parse_args()
    samples = max(1, given.calls // ITEMS)
    calls, arrivals = ITEMS * samples, []

    def respond(request: dict[str, object]) -> object:
        arrivals.append(time.monotonic())
        time.sleep(given.delay)
        return first_options(request)

    with TemporaryDirectory() as folder, Install(Path(folder)) as install, ModelServer() as server:
        server.respond = respond
        Path(folder, "speed.yaml").write_text("extends: normreact\nslug: speed\nratings_per_item: 1000\nchecks: []\n")
        install.run("study", "create", "speed.yaml")
        install.run("study", "open", "speed")
        install.up()
        idle = [consent_seconds(install) for _ in range(40 * given.raters)]
        options = ("--limit", ITEMS, "--samples", samples, "--concurrency", given.concurrency, *given.flags)
        install.run("run", "speed", "--model", "openai:stand-in", "--base-url", server.url, *options)
        eventually(lambda: arrivals)
        busy = [consent_seconds(install) for _ in iter(lambda: given.raters and len(arrivals) < calls, False)]
        eventually(lambda: len(arrivals) >= calls, seconds=3_600)
        eventually(lambda: install.count("annotation_response") == calls)

    seconds = arrivals[-1] + given.delay - arrivals[0]
    ideal = given.concurrency / given.delay
    print(f"{len(arrivals):,} calls for {calls:,} samples in {seconds:.1f} s, on {os.cpu_count()} cores")
    print(f"{calls / seconds:.0f} calls a second: {calls / seconds / ideal:.0%} of the ideal {ideal:.0f}")
    if given.raters:
        print(f"A rater's consent with no run: {described(idle[5:])}. During the run: {described(busy)}.")


if __name__ == "__main__":
    main()
