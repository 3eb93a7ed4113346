"""Where raters come from, and where they go back to."""

from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from annotation.spec.parts import Code, Names, Part, WebAddress, matching

PROLIFIC_ID_PATTERN = "[0-9a-f]{24}"
EVERY_COHORT = "*"

Money = Annotated[Decimal, Field(gt=0, max_digits=9, decimal_places=2)]
ProlificId = Annotated[
    str, matching(PROLIFIC_ID_PATTERN, "give the 24 letters and digits from its address on Prolific")
]
EARLY_OUTCOMES = ("screened_out", "failed_check", "failed_comprehension", "no_consent")


class Recruitment(Part):
    source: Literal["link", "prolific", "sona", "connect"] = "link"
    reward: Money | None = None  # for one rater, in pounds or dollars
    currency: Literal["GBP", "USD"] = "GBP"
    estimated_minutes: Annotated[int, Field(ge=1, le=1_440)] | None = None
    # The rest is for Prolific.
    signed_links: bool = False
    description: str = ""  # what people read before they take a place
    countries: dict[str, Names] = {}  # of residence, by cohort
    languages: dict[str, Names] = {}  # spoken fluently, by cohort
    blocklist: Names = []  # earlier studies, by their slug here or their id on Prolific
    content_warnings: list[Literal["sensitive", "explicit"]] = []
    devices: Annotated[list[Literal["desktop", "tablet", "mobile"]], Field(min_length=1)] | None = None
    screen_out_reward: Money | None = None
    screen_out_places: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    spending_cap: Money | None = None  # on places and bonuses together, fees included
    workspace: ProlificId | None = None
    project: ProlificId | None = None

    @field_validator("countries", "languages", mode="before")
    @classmethod
    def for_every_cohort(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {EVERY_COHORT: given}

    @model_validator(mode="after")
    def check_together(self) -> Self:
        if self.signed_links and self.source != "prolific":
            raise ValueError("signed_links needs source: prolific, as no other source signs its links")
        if (self.screen_out_reward is None) != (self.screen_out_places is None):
            raise ValueError("give both screen_out_reward and screen_out_places, or neither")
        if self.screen_out_reward and self.reward and self.screen_out_reward >= self.reward:
            raise ValueError("screen_out_reward must be less than reward")
        return self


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
