"""The pins must be what pyproject.toml asks for. After a failure here, run scripts/pin."""

import tomllib
from importlib.metadata import PackageNotFoundError, requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.install import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
FOR_GPUS = ("cuda-", "nvidia-", "triton")  # PyPI's torch needs them, and a CPU build does not


def applying(lines, extra=""):
    return [one for one in map(Requirement, lines) if not one.marker or one.marker.evaluate({"extra": extra})]


def pins_in(*files):
    lines = [line for file in files for line in (ROOT / file).read_text().splitlines() if not line.startswith("#")]
    return {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in applying(lines)}


def drift(wanted, pins):
    """It follows each package's own requirements as installed, and scripts/install installs the pinned versions."""
    faults, seen, waiting = set(), set(), applying(wanted)
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name not in pins:
            faults.add(f"{name} is not pinned")
        elif not requirement.specifier.contains(pins[name], prereleases=True):
            faults.add(f"{name} is pinned outside {requirement.specifier}")
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                try:
                    waiting += applying(requires(name) or [], extra)
                except PackageNotFoundError:
                    faults.add(f"{name} is not installed")
    spare = [name for name in pins if (name, "") not in seen and not name.startswith(FOR_GPUS)]
    return faults | {f"nothing needs {name}" for name in spare}


def test_the_pins_match_the_dependencies():
    assert drift(PROJECT["dependencies"], pins_in("requirements.txt")) == set()


def test_the_pins_match_the_extras():
    assert drift(PROJECT["dependencies"] + EXTRAS, pins_in("requirements.txt", "requirements-extras.txt")) == set()


def test_each_kind_of_drift_is_found():
    assert drift(["markdown-it-py>=3"], {"markdown-it-py": "2.0", "six": "1.0"}) == {
        "markdown-it-py is pinned outside >=3",
        "mdurl is not pinned",
        "nothing needs six",
    }
