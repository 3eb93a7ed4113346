"""Where raters come from, and where they go back to."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from annotation.spec.parts import Code, Part, WebAddress

Money = Annotated[Decimal, Field(gt=0, max_digits=9, decimal_places=2)]
EARLY_OUTCOMES = ("screened_out", "failed_check", "failed_comprehension", "no_consent")


class Recruitment(Part):
    source: Literal["link", "prolific", "sona", "connect"] = "link"
    reward: Money | None = None  # for one rater, in pounds or dollars
    currency: Literal["GBP", "USD"] = "GBP"
    estimated_minutes: Annotated[int, Field(ge=1, le=1_440)] | None = None


class Exit(Part):
    """The code and the link on a rater's last page."""

    code: Code | None = None
    url: WebAddress | None = None

    @model_validator(mode="before")
    @classmethod
    def from_bare_code(cls, given: Any) -> Any:
        return {"code": given} if isinstance(given, str) else given


class Completion(Exit):
    """The exit of a rater who finishes, with those of raters who leave early."""

    screened_out: Exit = Exit()
    failed_check: Exit = Exit()
    failed_comprehension: Exit = Exit()
    no_consent: Exit = Exit()

    def exit_for(self, outcome: str) -> Exit:
        return getattr(self, outcome) if outcome in EARLY_OUTCOMES else self
