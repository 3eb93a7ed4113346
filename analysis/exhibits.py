"""The charts and tables of a report, arranged by question and by measure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from analysis.charts import Series, bar_chart, line_chart
from analysis.dataset import Dataset
from analysis.legend import Legend, legend_for, shown_name
from analysis.results import Address, Results
from analysis.shares import Share, caption, full_title, share_of, shares_of, title_of, turn_title
from analysis.stats import Estimate
from annotation.instrument import Question
from annotation.measures import Measure
from annotation.piping import unpiped
from annotation.ratings import HUMAN

AGREEMENT = {
    "raw_agreement": "Pairs that match",
    "alpha_nominal": "α nominal",
    "alpha_ordinal": "α ordinal",
    "alpha_interval": "α interval",
    "fleiss_kappa": "Fleiss’ κ",
    "gwet_ac1": "Gwet’s AC1",
    "icc": "ICC",
}
LIKENESS = {
    "entropy_bits": "Entropy (bits)",
    "jsd_bits": "JSD (bits)",
    "distance": "Distance",
    "spread_gap": "Spread gap",
    "agreement_gap": "Agreement gap",
    "alt_test_winning_rate": "Alt-test winning rate",
    "alt_test_advantage": "Alt-test advantage",
}

Row = tuple[list[str], list[Estimate | None]]  # None where the figure does not apply to the row
Panel = tuple[str, list[Share]]


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str


@dataclass(frozen=True)
class Table:
    title: str
    row_headings: list[str]
    columns: list[str]
    rows: list[Row]
    style: str

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(cell.note for _, cells in self.rows for cell in cells if cell and cell.note))


@dataclass(frozen=True)
class Exhibit:
    anchor: str
    title: str
    description: str
    legend: Legend
    charts: list[Chart]
    tables: list[Table]


class Exhibitor:
    def __init__(self, dataset: Dataset, results: Results, *, simulated: bool) -> None:
        self._dataset, self._results, self._simulated = dataset, results, simulated
        self._numbers = count(1)
        self._names = {source.name: shown_name(source, dataset, simulated=simulated) for source in dataset.sources}

    def headline(self) -> Exhibit | None:
        headline = self._dataset.questionnaire.headline
        if not headline.measures:
            return None
        groups = [self._measure_panels(key) for key in headline.measures]
        charts = [
            chart
            for panels in groups
            for chart in self._charts(panels, line_chart if all(len(s) > 1 for _, s in panels) else bar_chart)
        ]
        every_panel = [panel for panels in groups for panel in panels]
        title, tables = headline.title or "At a glance", [self._share_table(every_panel)]
        return Exhibit("headline", title, "Share of answers.", self._legend(every_panel), charts, tables)

    def questions(self) -> list[Exhibit]:
        return [self._question(turns) for turns in self._dataset.instrument.families().values() if turns[0].options]

    def measures(self) -> list[Exhibit]:
        return [self._measure(spec.key) for spec in self._dataset.questionnaire.measures]

    def _question(self, turns: list[Question]) -> Exhibit:
        first = turns[0]
        what = "picked each option, so shares need not sum to 100%" if first.takes_picks else "chose each option"
        variables = [
            (title_of(turn_title(q), caption(v.pick) if v.pick else "") or full_title(q), v.key)
            for q in turns
            for v in q.variables
        ]
        panels = [(turn_title(question), shares_of(question)) for question in turns]
        return self._exhibit(unpiped(first.label), f"Share of answers that {what}.", panels, variables)

    def _measure(self, key: str) -> Exhibit:
        measures = self._measures(key)
        first = measures[0]
        included = ", ".join(caption(o) for o in first.question.options if o.value in first.spec.any_of)
        variables = [(full_title(measure.question), measure.variable.key) for measure in measures]
        description = f"Share of answers with any of: {included}."
        return self._exhibit(first.label, description, self._measure_panels(key), variables)

    def _measures(self, key: str) -> list[Measure]:
        return [measure for measure in self._dataset.measures if measure.spec.key == key]

    def _measure_panels(self, key: str) -> list[Panel]:
        panels: dict[str, Panel] = {}
        for measure in self._measures(key):
            title = f"{measure.label} · {unpiped(measure.question.label)}"
            panels.setdefault(measure.question.family, (title, []))[1].append(share_of(measure))
        return list(panels.values())

    def _exhibit(self, title: str, description: str, panels: list[Panel], variables: list[tuple[str, str]]) -> Exhibit:
        tables = [
            self._share_table(panels),
            self._metric_table("Spread, and likeness to the raters", LIKENESS, variables, list(self._names)),
            self._metric_table("Agreement among the raters", AGREEMENT, variables, [HUMAN]),
        ]
        anchor = f"part-{next(self._numbers)}"
        return Exhibit(anchor, title, description, self._legend(panels), self._charts(panels, bar_chart), tables)

    def _legend(self, panels: list[Panel]) -> Legend:
        variables = {share.variable for _, shares in panels for share in shares}
        return legend_for(self._dataset, variables, simulated=self._simulated)

    def _estimates(self, shares: Sequence[Share]) -> list[list[Estimate]]:
        return [[share.of(source, self._results) for share in shares] for source in self._names]

    def _charts(self, panels: list[Panel], draw: Callable[..., str]) -> list[Chart]:
        """Charts that stand side by side share one scale."""
        estimates = [self._estimates(shares) for _, shares in panels]
        highest = max(e.high or e.value or 0 for panel in estimates for source in panel for e in source)
        top = max(0.1, math.ceil(highest * 10) / 10)
        charts = []
        for (title, shares), panel in zip(panels, estimates, strict=True):
            entries = self._legend([(title, shares)]).entries
            series = [Series(position, panel[position], entry.is_thin) for position, entry in enumerate(entries)]
            name, labels = f"chart-{next(self._numbers)}", [share.label for share in shares]
            charts.append(Chart(title, draw(name, labels, series, top, simulated=self._simulated)))
        return charts

    def _share_table(self, panels: list[Panel]) -> Table:
        rows: list[Row] = [
            ([title_of(title, share.label)], [share.of(s, self._results) for s in self._names])
            for title, shares in panels
            for share in shares
        ]
        return Table("The shares as a table", ["Answer"], list(self._names.values()), rows, "percent")

    def _metric_table(
        self, title: str, metrics: dict[str, str], variables: list[tuple[str, str]], sources: list[str]
    ) -> Table:
        cells = [(label, key, source) for label, key in variables for source in sources]
        used = [m for m in metrics if any(Address(m, key, "", source) in self._results for _, key, source in cells)]
        headings = ["Question", "Source"] if len(sources) > 1 else ["Question"]
        rows: list[Row] = [
            (
                [label, self._names[source]][: len(headings)],
                [self._results.get(Address(metric, key, "", source)) for metric in used],
            )
            for label, key, source in cells
        ]
        return Table(title, headings, [metrics[metric] for metric in used], rows, "decimal")
