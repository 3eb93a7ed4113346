"""The parts of Prolific's answers that Bystander reads. The rest, such as a rater's IP address, is dropped."""

import re
from datetime import datetime
from math import ceil
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field

from annotation.spec.recruitment import PROLIFIC_ID_PATTERN
from surveys.models import Submission

Status = Submission.Status
SCREEN_OUT_ACTION = "FIXED_SCREEN_OUT_PAYMENT"


def normalise_status(status: str) -> str:
    """A status in one spelling. Prolific joins its words with a space, an underscore or a hyphen, by the place."""
    return re.sub(r"[\W_]+", " ", status).strip().upper()[:40]


def known_status(status: object) -> Status:
    name = normalise_status(str(status))
    return Status(name) if name in Status.values and name != Status.MISSING else Status.UNKNOWN


def rounded_up(amount: object) -> object:
    return ceil(round(amount, 3)) if isinstance(amount, float) else amount


Id = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]  # it goes into addresses and lists
Pence = Annotated[int, BeforeValidator(rounded_up), Field(ge=0)]


class RemoteSubmission(BaseModel):
    """A submission on Prolific. A list's item and a submission's own page name the same fields differently."""

    id: Id
    person: str = Field(validation_alias=AliasChoices("participant_id", "participant"))
    status: Annotated[Status, BeforeValidator(known_status)]
    code: str | None = Field(None, validation_alias=AliasChoices("study_code", "entered_code"))
    started_at: datetime | None = None
    return_requested: datetime | None = None
    study_id: str | None = None
    parent_study_id: str | None = None
    bonus_payments: list[Pence] | None = None


class CodeAction(BaseModel):
    action: str = ""
    fixed_screen_out_reward: Pence = 0
    slots: Annotated[int, Field(ge=0)] = 0


class CompletionCode(BaseModel):
    code: str | None = None
    actions: list[CodeAction] = []


class RemoteStudy(BaseModel):
    id: Annotated[str, Field(pattern=f"^{PROLIFIC_ID_PATTERN}$")]
    status: Annotated[str, AfterValidator(normalise_status)]
    total_available_places: Annotated[int, Field(ge=0)]
    reward: Pence
    external_study_url: Annotated[str, BeforeValidator(lambda address: address or "")] = ""
    completion_codes: Annotated[list[CompletionCode], BeforeValidator(lambda codes: codes or [])] = []
    project: Id | None = None

    @property
    def screen_out(self) -> CodeAction:
        """The action that pays screened-out raters. It pays nothing, in no slots, if the study has none."""
        for code in self.completion_codes:
            for action in code.actions:
                if action.action == SCREEN_OUT_ACTION:
                    return action
        return CodeAction()


class Project(BaseModel):
    workspace: Id | None = None


class Filter(BaseModel):
    filter_id: str
    choices: object = None  # names by id, for the filters that Bystander uses


class Cost(BaseModel):
    total_cost: Pence


class Amount(BaseModel):
    amount: Pence | None = None


class CostParts(BaseModel):
    rewards: Amount | None = None
    fees: Amount | None = None
    tax: Amount | None = None


class StudyCost(BaseModel):
    rewards: CostParts | None = None  # beside `bonuses`, which Bystander counts from its own records


class Balance(BaseModel):
    currency_code: str | None = None
    available_balance: float | None = None


class BonusQuote(BaseModel):
    id: Id
    amount: Pence
    total_amount: Pence


class Secret(BaseModel):
    value: Annotated[str, Field(min_length=1)]


class Subscription(BaseModel):
    id: Id
