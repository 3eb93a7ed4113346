"""Explains the clash when a user's own file, such as analysis.py, hides one of Bystander's packages."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

PACKAGES_DIR = Path(__file__).resolve().parents[1]


class ShadowedPackageError(ImportError):
    pass


def require_own_packages(names: Iterable[str]) -> None:
    for name in names:
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve() != PACKAGES_DIR / name / "__init__.py":
            raise ShadowedPackageError(
                f"{spec.origin} hides Bystander's own package '{name}', since Python finds it first. "
                f"Give it another name, such as my_{name}."
            )
