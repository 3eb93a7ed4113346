"""Puts what limits a figure into the figure's own row, for those who read results.csv and not the report."""

from dataclasses import dataclass, replace
from functools import cached_property

from analysis.analyses.common_items import CommonGround, common_ground
from analysis.claims.caveats import Caveats
from analysis.claims.findings import Findings
from analysis.claims.stray_options import counts_strays, keys_with_strays
from analysis.data.dataset import Dataset
from analysis.report.metadata import Background
from analysis.results.table import Results
from analysis.stats import Estimate

EXPLAINED = "The missing replies could explain this figure."
WORST_CASE = "It is of the replies that were given. Its test takes every missing one to tell against it."
STRAYS_COUNT = "It counts an option that does not look like a point of the scale: see off_scale."
NOT_TESTED = "It is not tested, as the missing replies could move it."
IF_ALL_WERE = "The gap if every missing reply had been at the {} of the range."


@dataclass(frozen=True)
class Qualified:
    """A comparison's figures, with what may be claimed of them and what limits that."""

    dataset: Dataset
    results: Results
    findings: Findings
    background: Background

    @classmethod
    def of(cls, dataset: Dataset, results: Results, background: Background | None = None) -> "Qualified":
        background = background or Background()
        findings = Findings(dataset, results, background.facts)
        return cls(dataset, with_worst_cases(dataset, results, findings), findings, background)

    @cached_property
    def caveats(self) -> Caveats:
        return Caveats(self.dataset, self.findings.coverage, self.background, self.results)

    @cached_property
    def common(self) -> CommonGround | None:
        return common_ground(self.dataset, self.findings.coverage)

    def for_export(self, more: Results | None = None) -> Results:
        """The caveats' own figures come first, and each note starts with what limits the figure."""
        exported = self.caveats.results()
        figures = self.results | (self.common.results if self.common else {}) | self.findings.clear_results()
        for address, estimate in (figures | (more or {})).items():
            exported[address] = noted(estimate, self.caveats.notes.get(address.source, ""))
        return exported


def with_worst_cases(dataset: Dataset, results: Results, findings: Findings) -> Results:
    """Adds the bounds on each gap, and leaves no p that the missing replies or a stray option could have made small."""
    lossy = {name for name, coverage in findings.coverage.items() if coverage.misses_many_replies}
    lossy |= {name for name, members in dataset.groups.items() if any(member.name in lossy for member in members)}
    qualified, spoilt = dict(results), keys_with_strays(dataset)
    for address, estimate in results.items():
        if counts_strays(address, spoilt):
            qualified[address] = noted(replace(estimate, p=None), STRAYS_COUNT)
        elif findings.is_bounded(address):
            p = None if estimate.p is None else findings.worst_p(address, estimate.p)
            note = EXPLAINED if findings.is_explained(address) else WORST_CASE if p is not None else ""
            qualified[address] = noted(replace(estimate, p=p), note)
        elif estimate.p is not None and address not in findings.corrected and {address.source, address.option} & lossy:
            qualified[address] = noted(replace(estimate, p=None), NOT_TESTED)
    for address, bounds in findings.bounds.items():
        for name, end, estimate in (("lowest", "bottom", bounds.lowest), ("highest", "top", bounds.highest)):
            bound = address._replace(metric=f"{address.metric}_{name}")
            qualified[bound] = noted(replace(estimate, p=None), IF_ALL_WERE.format(end))
    return qualified


def noted(estimate: Estimate, note: str) -> Estimate:
    return replace(estimate, note=f"{note} {estimate.note}".strip()) if note else estimate
