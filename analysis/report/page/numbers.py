"""How figures are written."""

from typing import Literal

from analysis.stats import Estimate

Style = Literal["percent", "points", "decimal", "signed", "fine", "count"]

FORMATS: dict[Style, str] = {
    "percent": "{:z.1%}",
    "points": "{:+z.1f}",
    "decimal": "{:z.2f}",
    "signed": "{:+z.2f}",
    "fine": "{:z.3f}",
    "count": "{:,.0f}",
}
ROUND_FORMATS = FORMATS | {"percent": "{:z.0%}", "points": "{:+z.0f}"}


def written(number: float, style: Style, *, is_round: bool = False) -> str:
    text = (ROUND_FORMATS if is_round else FORMATS)[style].format(number * 100 if style == "points" else number)
    return text.replace("-", "−") if text.strip("+0.") else text.removeprefix("+")


def written_interval(estimate: Estimate, style: Style) -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{written(estimate.low, style)} to {written(estimate.high, style)}"


def written_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
