"""What a reader may choose about a study's report."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotation.models import Study


@dataclass(frozen=True)
class Choices:
    baseline: str = ""  # the cohort with which the rest are compared
    pool_cohorts: bool = False
    other_studies: Sequence[Study] = ()  # whose people join as cohorts
