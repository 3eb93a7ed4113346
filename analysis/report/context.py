"""Everything that the sections draw on, and the charts and tables that several of them share."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from analysis.analyses.exclusions import Restored
from analysis.analyses.items import PartedItem
from analysis.analyses.published import Publication
from analysis.claims.caveats import Caveats
from analysis.claims.findings import SIGNIFICANCE, Findings
from analysis.claims.row_notes import QualifiedResults
from analysis.data.coverage import FEW_MISSING
from analysis.data.dataset import MISSING, Codes, Dataset
from analysis.data.quantities import Quantities, Quantity
from analysis.report.metadata import Background
from analysis.report.page.blocks import Block, Cell, Paragraph, Row, Table, figure_cell
from analysis.report.page.charts import Chart, Panel, interval_chart, line_chart
from analysis.report.page.colours import Series
from analysis.report.page.numbers import Style
from analysis.results.table import Address, Corrected, Results, corrected_p_values
from analysis.stats import AMPLE_SCENARIOS, MIN_SCENARIOS
from annotation.errors import counted
from annotation.respondents.ratings import HUMAN

T = TypeVar("T")
# A panel's title, and for each of its labels the address of a source's figure.
PanelPlan = tuple[str, Sequence[tuple[str, Callable[[str], Address]]]]

MOST_PANELS = 12
MOST_LABELS = 30
SHADES = (0.03, 0.1, 0.2)  # of a quantity's range


@dataclass(frozen=True)
class ReportContext:
    dataset: Dataset
    results: Results
    findings: Findings
    metadata: Background
    is_simulation: bool
    alt_test_epsilon: float | None
    parted: Sequence[PartedItem]
    restored: Restored | None
    publication: Publication | None

    @cached_property
    def qualified(self) -> QualifiedResults:
        return QualifiedResults(self.dataset, self.results, self.findings, self.metadata)

    @cached_property
    def quantities(self) -> Quantities:
        return Quantities(self.dataset)

    @cached_property
    def corrected(self) -> dict[Address, Corrected]:
        return corrected_p_values(self.results)

    @cached_property
    def series(self) -> dict[str, Series]:
        """By source, groups of models included."""
        names = [*(source.name for source in self.dataset.sources), *self.dataset.groups]
        return {name: Series(self._shown_name(name), position) for position, name in enumerate(names)}

    @property
    def caveats(self) -> Caveats:
        return self.qualified.caveats

    @property
    def people(self) -> str:
        return self.dataset.people.name

    @property
    def others(self) -> list[str]:
        return [source.name for source in self.dataset.compared]

    def name(self, source: str) -> str:
        return self.series[source].name

    def is_notable(self, address: Address) -> bool:
        """For exploratory tests, after their correction. They need as many scenarios as the opening's do."""
        is_tested = address in self.corrected and self.results[address].scenarios >= AMPLE_SCENARIOS
        return is_tested and self.corrected[address].p <= SIGNIFICANCE

    def cell(self, address: Address, style: Style) -> Cell:
        return figure_cell(self.results.get(address), style)

    def gap_cell(self, quantity: Quantity, source: str) -> Cell:
        address = quantity.gap_address(source)
        estimate = self.results[address]
        if not estimate.n:
            return Cell("–")
        is_contrast = quantity.metric == "contrast"
        size = abs(estimate.value or 0) / (1 if is_contrast else quantity.span or 1)
        shade = sum(size >= threshold for threshold in SHADES)
        classes = f"{'more' if (estimate.value or 0) > 0 else 'less'}-{shade}" if shade else ""
        is_clear = self.findings.is_clear(address) if address in self.findings.corrected else self.is_notable(address)
        return figure_cell(estimate, gap_style(quantity), f"{classes} clear" if is_clear else classes)

    def gap_table(self, title: str, groups: Mapping[str, Sequence[tuple[str, Quantity]]], **options: Any) -> Table:
        """People's figure, and then each other source's gap from it."""
        quantities = [quantity for rows in groups.values() for _, quantity in rows]
        others = [
            s for s in self.series if s != self.people and any(self.results[q.gap_address(s)].n for q in quantities)
        ]
        rows = []
        for heading, members in groups.items():
            rows += [Row(heading)] if heading else []
            rows += [
                Row(label, [self.cell(q.address(self.people), level_style(q)), *(self.gap_cell(q, s) for s in others)])
                for label, q in members
            ]
        unit = "in points" if gap_style(quantities[0]) == "points" else "on the same scale"
        hint = (
            f"The first column is the raters’ figure. The others are each source’s gap from it, {unit}, on the items "
            "that both rated: orange is more, blue is less, and bold is beyond chance."
        )
        return Table(
            title, ["Answer", *map(self.name, [self.people, *others])], rows, hint if others else "", **options
        )

    def chart(
        self,
        title: str,
        plans: Sequence[PanelPlan],
        keys: Collection[str],
        *,
        style: Style = "percent",
        sources: Iterable[str] | None = None,
        line_columns: int | None = None,
        span: tuple[float, float] = (0, 0),
    ) -> list[Block]:
        """The chart of the sources that have a figure in it, if any has. `keys` are the variables that it rests on."""
        shown = [(heading, labels[:MOST_LABELS]) for heading, labels in plans[:MOST_PANELS] if labels]
        found = {
            source: [[self.results.get(address(source)) for _, address in labels] for _, labels in shown]
            for source in ([self.people, *self.others] if sources is None else sources)
        }
        found = {s: panels for s, panels in found.items() if any(e and e.value is not None for p in panels for e in p)}
        if not found:
            return []
        panels = [
            Panel(heading, [label for label, _ in labels], [own[number] for own in found.values()])
            for number, (heading, labels) in enumerate(shown)
        ]
        series = [self._counted_series(source, keys) for source in found]
        if all(one.is_thin for one in series):
            series = [replace(one, is_thin=False) for one in series]
        chart: Chart
        if line_columns is None:
            chart = interval_chart(title, panels, series, style=style, simulated=self.is_simulation, span=span)
        else:
            chart = line_chart(title, panels, series, simulated=self.is_simulation, columns=line_columns)
        is_cut = len(plans) > MOST_PANELS or any(len(labels) > MOST_LABELS for _, labels in plans)
        return (
            [chart, Paragraph("The chart shows the first of these. All are in results.csv.", kind="hint")]
            if is_cut
            else [chart]
        )

    def unequal_items(self, keys: Collection[str]) -> list[Block]:
        item_sets = {self._answered(source, keys).tobytes() for source in (self.people, *self.others)}
        warning = (
            "The sources answered different sets of items, which alone can move these shares. Gaps use only the "
            "items that both rated."
        )
        return [Paragraph(warning, kind="hint")] if len(item_sets - {b""}) > 1 else []

    def rated_items(self, source: str, keys: Collection[str]) -> Codes:
        """The item of each of its ratings that answers one of these variables."""
        own = self.dataset.sources[self.series[source].position]
        has_answer = np.zeros(len(own.item), dtype=bool)
        for key in keys:
            has_answer |= own.options[key] != MISSING
        return own.item[has_answer]

    def _answered(self, source: str, keys: Collection[str]) -> Codes:
        return np.unique(self.rated_items(source, keys))

    def _counted_series(self, source: str, keys: Collection[str]) -> Series:
        ratings = self.rated_items(source, keys)
        is_thin = self.dataset.scenarios_among(ratings) < MIN_SCENARIOS
        count = f"{counted(len(ratings), 'rating')}, {counted(len(np.unique(ratings)), 'item')}"
        coverage = self.findings.coverage.get(source)
        shares = [share for key, share in coverage.missing_shares.items() if key in keys] if coverage else []
        if max(shares, default=0) > FEW_MISSING and not is_thin:  # a chart is also a file, read on its own
            count += f", {'up to ' if len(set(shares)) > 1 else ''}{max(shares):.0%} of replies missing"
        return replace(
            self.series[source], count=f"{count}, too few for intervals" if is_thin else count, is_thin=is_thin
        )

    def _shown_name(self, source: str) -> str:
        if source in self.dataset.groups:
            return f"All {source.removeprefix('group:')}"
        if any(model.name == source for model in self.dataset.models):
            facts = self.metadata.facts.get(source)
            return f"{source} (advice)" if facts and facts.is_advice and "advice" not in source else source
        people = "Simulated raters" if self.is_simulation else "People"
        return people if source == HUMAN else f"{people} ({source.removeprefix(f'{HUMAN}:') or 'no cohort'})"


def level_style(quantity: Quantity) -> Style:
    return "decimal" if quantity.metric.startswith("mean") else "points" if quantity.metric == "contrast" else "percent"


def gap_style(quantity: Quantity) -> Style:
    return "signed" if quantity.metric.startswith("mean") else "points"


def grouped(things: Iterable[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups: dict[str, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


def keys_of(quantities: Iterable[Quantity]) -> set[str]:
    return {variable.key for quantity in quantities for variable in quantity.question.variables}


def at(metric: str, question: str, option: str = "", group: str = "") -> Callable[[str], Address]:
    return lambda source: Address(metric, question, option, source, group)
