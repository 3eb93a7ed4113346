"""A seat that comes out of an archive makes no call until someone here resumes it."""

from typing import Any

from annotation.archives import ADJUSTMENTS
from runs.restoring import hold_run


def hold_seat(row: dict[str, Any]) -> None:
    if row["roles"]:
        hold_run(row)


ADJUSTMENTS["scenes.scenerun"] = hold_seat
