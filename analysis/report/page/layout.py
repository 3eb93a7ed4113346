"""Puts sections into chapters, and explains each figure where a reader first meets it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from analysis.report.page.blocks import Block, ReportSection, ReportTable

INTERVAL = "interval"  # explained as a metric is


class Meaning(NamedTuple):
    """A figure's name, and a phrase that says what it is. Metrics that are read alike share one."""

    name: str
    phrase: str


class Explainer:
    """Gives each meaning once, as it is asked in the order of the page."""

    def __init__(self, meanings: Mapping[str, Meaning], given: Iterable[Meaning] = ()) -> None:
        self._meanings = meanings
        self._given = set(given)

    def explain(self, metrics: Iterable[str]) -> list[Meaning]:
        meanings = dict.fromkeys(self._meanings[metric] for metric in metrics if metric in self._meanings)
        new = [meaning for meaning in meanings if meaning not in self._given]
        self._given.update(new)
        return new

    def within_fold(self) -> "Explainer":
        """An explainer for what may never be opened, so that what it gives is given again outside."""
        return Explainer(self._meanings, self._given)


@dataclass(frozen=True)
class PlacedSection:
    section: ReportSection
    parts: Sequence[tuple[Block, Sequence[Meaning]]]


@dataclass(frozen=True)
class Chapter:
    title: str  # empty for a section that stands alone
    anchor: str
    sections: Sequence[PlacedSection]


def chapters_of(sections: Iterable[ReportSection], explainer: Explainer) -> list[Chapter]:
    chapters = []
    for number, (title, members) in enumerate(groupby(sections, lambda section: section.chapter), start=1):
        placed = [place(section, explainer) for section in members]
        if title:
            chapters.append(Chapter(title, f"chapter-{number}", placed))
        else:
            chapters += [Chapter("", "", [alone]) for alone in placed]
    return chapters


def place(section: ReportSection, explainer: Explainer) -> PlacedSection:
    if section.is_folded:
        explainer = explainer.within_fold()
    parts = []
    for block in section.blocks:
        is_folded = isinstance(block, ReportTable) and block.display != "open"
        own_explainer = explainer.within_fold() if is_folded else explainer
        parts.append((block, own_explainer.explain(block.metrics)))
    return PlacedSection(section, parts)
