"""A diff as JSON, for the command and the API."""

from dataclasses import asdict
from typing import Any

from analysis.planning.diff import Diff
from analysis.stats import Estimate


def as_data(diff: Diff) -> dict[str, Any]:
    rows = [{"group": row.group, "verdict": row.finding.verdict.text, **fields_of(row.change)} for row in diff.rows]
    return {
        "verdict": diff.verdict.text,
        "reasons": [failure.reason for failure in diff.failures],
        "before": diff.before,
        "after": diff.after,
        "metric": diff.metric or None,
        "measure": diff.measure or None,
        "margin": diff.margin,
        "rows": rows,
        "outcomes": {label: asdict(outcomes) if outcomes else None for label, outcomes in diff.outcomes.items()},
        "caveats": diff.caveats,
        "unpaired_items": diff.unpaired_items,
        "agreement": [fields_of(agreement) for agreement in diff.agreements],
        "notes": diff.notes,
        "is_simulation": diff.is_simulation,
    }


def fields_of(record: object) -> dict[str, Any]:
    """A dataclass as a dictionary, with only the value and interval of each estimate."""
    fields = dict(vars(record))
    for name, field in vars(record).items():
        if isinstance(field, Estimate):
            fields[name] = {"estimate": field.value, "low": field.low, "high": field.high}
    return fields
