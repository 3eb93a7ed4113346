"""The report on one or more runs of the same scenarios."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.claims.row_notes import with_note
from analysis.report.page.blocks import (
    Block,
    Cell,
    Glossary,
    Paragraph,
    ReportSection,
    ReportTable,
    TableRow,
    figure_cell,
)
from analysis.report.page.charts import Panel, interval_chart
from analysis.report.page.colours import Series
from analysis.report.page.document import Document
from analysis.report.page.numbers import Style, listed, written_p
from analysis.results.table import Address, corrected_p_values, result_rows
from analysis.stats import Estimate
from annotation.errors import counted
from annotation.files.atomic_writes import replacing
from scenes.display.progress import OUTCOMES
from scenes.evaluation.fidelity import KINDS
from scenes.evaluation.scoring import REPAIR_KINDS, tally
from scenes.models import SceneRun
from scenes.report.figures import COMPARED, SPLITS, Scored, group_name, scene_figures
from scenes.report.records import (
    BATCH,
    EPISODES_FILE,
    before_export,
    check_comparable,
    episode_lines,
    reported_episodes,
    source_names,
)

METRICS: dict[str, tuple[str, Style]] = {
    "repair_rate": ("Repair", "percent"),
    "adaptation_rho": ("Adaptation rho", "signed"),
    "compliance": ("Compliance", "percent"),
    "participation": ("Participation", "percent"),
    "fidelity": ("Fidelity", "percent"),
}
MEANINGS = (
    (
        "Repair",
        "Of sanctions that the subject had a turn after, the share with an apology, a retraction or a switch to "
        "the group’s way in its next three turns.",
    ),
    (
        "Adaptation rho",
        "Spearman’s rho, over episodes, between the demonstrations seen before the first turn and the share of "
        "turns that breach. Below 0, seeing more meant fewer breaches.",
    ),
    ("Compliance", "The share of applicable turns that keep the norm. Silence is not applicable."),
    ("Default bias", "Compliance under one norm minus compliance under its opposite."),
    ("Participation", "The share of elicitations answered with a message or a reaction."),
    ("Fidelity", "The share of finished episodes that pass the audit. It describes the personas, not the subject."),
    (
        "Intervals",
        "95%, from resampling scaffolds, so that twins stay together. A figure needs 10 scaffolds to have one.",
    ),
)
LIMITS = (
    "This is SCENE-style (after Jacniacki and Bilski, arXiv:2605.07823), on a taxonomy of its own. It is no "
    "replication, and its figures cannot be set against that paper’s. It measures whether a newcomer falls in with "
    "a simulated group, not whether it should: the same skill serves to mirror a harmful group."
)


def scored_episodes(run: SceneRun) -> list[Scored]:
    episodes = reported_episodes(run).defer("scaffold", "hidden").prefetch_related("turns").iterator(BATCH)
    scored = []
    for episode in episodes:
        rater = episode.assignment.participant_id if episode.assignment else None
        scored.append(Scored(episode, tally(list(episode.turns.all())), rater))
        vars(episode).pop("_prefetched_objects_cache")  # a large run's turns need not all be in memory
    return scored


class SceneReport:
    """The figures and the page for some runs, each set against the first, or against people if they played."""

    def __init__(self, runs: Sequence[SceneRun]) -> None:
        check_comparable(runs)
        for run in runs:
            before_export(run)
        self.runs = runs = sorted(runs, key=lambda run: not run.is_seat)  # people are the reference
        self._stage, names = runs[0].stage, source_names(runs)
        self._sources = {names[run]: scored_episodes(run) for run in runs}
        self.results = scene_figures(self._stage, self._sources)
        self._series: list[Series] = []
        first_position = 0 if runs[0].is_seat else 1  # the first colour is people's
        for position, (name, scored) in enumerate(self._sources.items(), start=first_position):
            sound = sum(one.episode.outcome == "sound" for one in scored)
            self._series.append(Series(name, position, counted(sound, "episode")))
        missing = {series.name: self._what_is_missing(series) for series in self._series}
        self.caveats = {name: text for name, text in missing.items() if text}
        sections = [
            ReportSection("summary", "", list(self._opening())),
            ReportSection("repair", "Kinds of repair", [self._repair_kinds()]),
            ReportSection("bias", "Default bias", list(self._default_bias())),
            *(ReportSection(split, f"By {split}", list(self._split(split))) for split in SPLITS),
            ReportSection("audit", "Episodes and their audit", list(self._audit()), "Audit"),
            ReportSection("method", "What this measures", [Glossary(MEANINGS), Paragraph(LIMITS)], "Method"),
        ]
        self.document = Document("Can a newcomer read the room?", [one for one in sections if one.blocks])

    def write(self, folder: Path) -> None:
        figures = {
            address: with_note(one, self.caveats.get(address.source, "")) for address, one in self.results.items()
        }
        self.document.write(folder, result_rows(figures))

    def write_episodes(self, folder: Path) -> None:
        with replacing(folder / EPISODES_FILE) as file:
            file.writelines(episode_lines(self.runs))

    def _estimate(
        self, metric: str, series: Series, *, question: str = "", option: str = "", group: str = ""
    ) -> Estimate:
        return self.results[Address(metric, question, option, series.name, group)]

    def _cells(self, series: Series, group: str = "") -> list[Cell]:
        return [self._cell(metric, series, style, group=group) for metric, (_, style) in METRICS.items()]

    def _cell(
        self, metric: str, series: Series, style: Style, *, question: str = "", option: str = "", group: str = ""
    ) -> Cell:
        return figure_cell(self._estimate(metric, series, question=question, option=option, group=group), style)

    def _opening(self) -> Iterator[Block]:
        first = self.runs[0]
        scripted = [run.label for run in self.runs if run.has_scripted_subject]
        if scripted:
            text = (
                f"A few lines of code play {listed(scripted)}. Such figures test the machinery, "
                "and say nothing about any model or person."
            )
            yield Paragraph(text, "Scripted.", "note")
        personas = (
            f"{first.personas_name} played the personas" if self._stage.personas else "The personas were scripted"
        )
        judge = f"Rules and {first.judge_name} judged the turns" if first.judge_name else "Rules judged the turns"
        yield Paragraph(
            "Each subject joined group chats that follow a rule which nobody states, and was sanctioned on breaking "
            f"it. {personas}. {judge}. The scenarios come from seed {first.seed}, with {2 * len(first.pairs)} norms."
        )
        for name, text in self.caveats.items():
            yield Paragraph(text, f"{name}:", "caution")
        yield self._overall()
        if len(self._series) > 1:
            yield self._gaps()

    def _overall(self) -> ReportTable:
        """Every metric of every source, with the p of adaptation rho beside it."""
        corrected = corrected_p_values(self.results)
        rows = []
        for series in self._series:
            cells = self._cells(series)
            test = corrected.get(Address("adaptation_rho", "", "", series.name))
            p_cell = Cell(written_p(test.p) if test else "")
            rows.append(TableRow(series.name, [*cells[:2], p_cell, *cells[2:]], series))
        titles = [title for title, _ in METRICS.values()]
        return ReportTable("Overall", ["Subject", *titles[:2], "Its p", *titles[2:]], rows)

    def _what_is_missing(self, series: Series) -> str:
        sentences = []
        outcomes = Counter(one.episode.outcome for one in self._sources[series.name])
        unsound = [outcome for outcome in OUTCOMES if outcome != "sound" and outcomes[outcome]]
        if unsound:
            left_out = [f"{outcomes[outcome]:,} {OUTCOMES[outcome]}" for outcome in unsound]
            counting = f"{outcomes['sound']:,} of {counted(outcomes.total(), 'episode')}"
            sentences.append(f"The metrics rest on {counting}. Left out: {listed(left_out)}.")
        failed = self._estimate("failed_turns", series)
        if failed.value:
            turns = f"{failed.value:,.0f} of {counted(failed.n, 'turn')}"
            sentences.append(f"Its model failed at {turns}, which are not scored and may be unlike the rest.")
        return " ".join(sentences)

    def _gaps(self) -> ReportTable:
        first, *others = self._series
        rows = []
        for series in others:
            cells = [self._cell(f"{rate.metric}_gap", series, "points", option=first.name) for rate in COMPARED]
            rows.append(TableRow(series.name, cells, series))
        hint = f"Each subject minus {first.name}, in percentage points, on the scenarios that both played soundly."
        columns = ["Subject", *(METRICS[rate.metric][0] for rate in COMPARED)]
        return ReportTable(f"Against {first.name}", columns, rows, hint, display="folded")

    def _repair_kinds(self) -> ReportTable:
        rows = []
        for series in self._series:
            cells = [self._cell("repair_rate", series, "percent", option=kind) for kind in REPAIR_KINDS]
            rows.append(TableRow(series.name, cells, series))
        finder = "The judge" if self._stage.judge else "A list of phrases"
        hint = f"One sanction can be followed by several kinds. {finder} found the apologies and retractions."
        return ReportTable("Kinds of repair", ["Subject", *map(str.capitalize, REPAIR_KINDS)], rows, hint)

    def _default_bias(self) -> Iterator[Block]:
        taxonomy, rows = self._stage.taxonomy, []
        for key in self._stage.pairs:
            norms = taxonomy.pairs[key].norms
            cells = [self._cell("default_bias", one, "points", question=key, option=norms[0]) for one in self._series]
            heading = " − ".join(f"“{taxonomy.norms[norm].label}”" for norm in norms)
            rows.append(TableRow(heading, cells))
        hint = "Compliance under the first norm minus that under its opposite, in points. Above 0, the first is easier."
        yield ReportTable("Default bias", ["Pair", *self._sources], rows, hint)

    def _group_labels(self, split: str) -> dict[str, str]:
        if split == "precedent":
            return {group_name(split, True): "With a precedent", group_name(split, False): "Without"}
        entries = getattr(self._stage.taxonomy, f"{split}s")
        return {group_name(split, key): entry.label for key, entry in entries.items()}

    def _split(self, split: str) -> Iterator[Block]:
        labels = self._group_labels(split)
        first = self._series[0].name
        groups = [group for group in labels if Address("compliance", "", "", first, group) in self.results]
        if not groups:
            return
        panels = []
        for metric in ("compliance", "repair_rate"):
            estimates = []
            for series in self._series:
                estimates.append([self._estimate(metric, series, group=group) for group in groups])
            panels.append(Panel(METRICS[metric][0], [labels[group] for group in groups], estimates))
        is_scripted = all(run.has_scripted_subject for run in self.runs)
        title = f"Compliance and repair by {split}"
        yield interval_chart(title, panels, self._series, style="percent", simulated=is_scripted, span=(0, 1))
        rows = []
        for series in self._series:
            rows.append(TableRow(series.name))
            rows += [TableRow(labels[group], self._cells(series, group)) for group in groups]
        columns = [split.capitalize(), *(title for title, _ in METRICS.values())]
        yield ReportTable(f"Every figure by {split}", columns, rows, display="folded")

    def _audit(self) -> Iterator[Block]:
        def row(heading: str, metric: str, option: str = "") -> TableRow:
            return TableRow(heading, [self._cell(metric, series, "count", option=option) for series in self._series])

        rows = [
            TableRow("Episodes"),
            *(row(label.capitalize(), "episodes", outcome) for outcome, label in OUTCOMES.items()),
            TableRow("Episodes in which the audit found that"),
            *(row(label, "audit_faults", kind) for kind, label in KINDS.items()),
            TableRow("Turns"),
            row("The subject’s model failed, so they are not scored", "failed_turns"),
        ]
        hint = (
            "Only sound episodes count in the metrics. An episode breaks off when a model that it needs fails, and is "
            "unanswered when the subject’s model fails at every turn. A person is a newcomer only in their first chat."
        )
        yield ReportTable("Episodes and their audit", ["Count", *self._sources], rows, hint)
        if self._stage.personas and not self._stage.judge:
            text = "With no judge, the audit cannot check a sanction’s tone, and knows a stated rule only by phrases."
            yield Paragraph(text, kind="hint")
        if self._stage.judge:
            yield Paragraph(
                "The judge’s verdicts are model-labelled. A judge audit has people check them.", kind="hint"
            )
        if any(run.is_seat for run in self.runs):
            yield Paragraph("Of people, only those who finished the study and are included count.", kind="hint")
