"""A run's options as a person gives them: on the command line, in the console or to the API."""

from contextlib import nullcontext
from typing import Annotated, Any

from pydantic import BaseModel, Field, StringConstraints

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.respondents.ratings import HUMAN
from runs.costs.budget_settings import Allowance
from runs.costs.prices import read_price
from runs.engine.work_loop import MAX_CONCURRENCY
from runs.providers import LOCAL, model_settings
from runs.providers.base import ModelSettings
from runs.setup.allowed_servers import check_allowed
from runs.setup.options import Budget, Count, Line, Prices, RunOptions, Timeout, advising_on
from scenes.play.scripted_subjects import CONFORMIST, SCRIPTED_SUBJECTS
from scenes.scenarios.sampling import playable_pairs
from scenes.scenarios.stage import SCRIPTED, Stage
from scenes.scenarios.taxonomy import Taxonomy
from scenes.scenarios.taxonomy_file import taxonomy_from_text
from scenes.setup.starting import Plan

MOST_EPISODES = 10_000
ROLES = ("subject", "personas", "judge")

Tokens = Annotated[int, Field(ge=1, le=1_000_000)]
FileText = Annotated[str, StringConstraints(strip_whitespace=False, max_length=limits.STUDY_FILE_BYTES)]


class SceneOptions(BaseModel):
    model_config = RunOptions.model_config

    subject: Line
    personas: Line = SCRIPTED
    judge: Line = ""
    episodes: Annotated[int, Field(ge=1, le=MOST_EPISODES)]
    seed: Annotated[int, Field(ge=0, le=2_000_000_000)] = 0
    taxonomy: Annotated[FileText, Field(description="YAML. Empty for the bundled one.")] = ""
    label: Line = ""
    fresh: bool = False
    base_url: Annotated[Line, Field(description="For each served model that has no address of its own.")] = ""
    api_key_env: Line = ""
    temperature: Annotated[float, Field(ge=0, le=2)] = 1
    reasoning: Line = ""
    max_tokens: Tokens | None = None
    schema_in_prompt: bool = False
    subject_base_url: Line = ""
    subject_api_key_env: Line = ""
    subject_price: Prices | None = None
    personas_base_url: Line = ""
    personas_api_key_env: Line = ""
    personas_price: Prices | None = None
    personas_max_tokens: Tokens | None = None
    judge_base_url: Line = ""
    judge_api_key_env: Line = ""
    judge_price: Prices | None = None
    judge_max_tokens: Tokens | None = None
    budget: Budget | None = None
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    requests_per_minute: Count | None = None
    tokens_per_minute: Count | None = None
    timeout: Timeout | None = None

    def plan(self, taxonomy: Taxonomy | None = None) -> Plan:
        taxonomy = taxonomy or taxonomy_from_text(self.taxonomy)
        self._check_names()
        subject, personas, judge = models = [self._model(role) for role in ROLES]
        if self.api_key_env and not self.base_url and len({m.base_url for m in models if m and m.base_url}) > 1:
            raise BystanderError(
                "These models are at different servers, and --api-key-env does not say whose key it names. "
                "Give it for one role, such as --judge-api-key-env, or with --base-url."
            )
        pairs = playable_pairs(taxonomy, has_judge=bool(judge), needs_phrases=not personas)
        if not pairs:
            raise BystanderError(
                "No pair of this taxonomy can be played. Without --judge both its norms need a rule, "
                "and with scripted personas both need phrases."
            )
        if self.subject == CONFORMIST and pairs != playable_pairs(taxonomy, has_judge=bool(judge), needs_phrases=True):
            raise BystanderError(f"{CONFORMIST} needs phrases for every norm that is drawn.")
        given = ((model, getattr(self, f"{role}_price")) for role, model in zip(ROLES, models, strict=True))
        prices = {str(model): read_price(price) for model, price in given if model and price}
        price_options = {str(model): f"{role}_price" for role, model in zip(ROLES, models, strict=True) if model}
        limits_per_minute = (self.requests_per_minute, self.tokens_per_minute)
        return Plan(
            subject=subject or self.subject,
            stage=Stage(taxonomy, pairs, self.seed, personas, judge),
            allowance=Allowance(self.budget, *limits_per_minute, prices, self.timeout, price_options),
            **self.model_dump(include={"episodes", "label", "fresh", "concurrency"}),
        )

    def plan_from_the_web(self) -> Plan:
        plan = self.plan()
        check_allowed(*plan.models)
        return plan

    def _check_names(self) -> None:
        if self.subject.startswith(SCRIPTED) and self.subject not in SCRIPTED_SUBJECTS:
            raise BystanderError(f"{quote(self.subject)} is not one of {', '.join(SCRIPTED_SUBJECTS)}.")
        if len(self.label) > limits.NAME_CHARACTERS or not self.label.isprintable():
            raise BystanderError(f"A label is one line of at most {limits.NAME_CHARACTERS} characters.")
        if self.label == HUMAN != self.subject:
            raise BystanderError(f"The label {quote(HUMAN)} is kept for people. Choose another.")

    def _model(self, role: str) -> ModelSettings | None:
        name = getattr(self, role)
        if name in {"subject": (HUMAN, *SCRIPTED_SUBJECTS), "personas": (SCRIPTED,), "judge": ("",)}[role]:
            return None
        address, key = getattr(self, f"{role}_base_url"), getattr(self, f"{role}_api_key_env")
        is_local = name.startswith(f"{LOCAL}:")
        if not (address or is_local):  # the shared key goes only to the shared address
            address, key = self.base_url, key or self.api_key_env
        sampling: dict[str, Any] = self.model_dump(include={"temperature", "reasoning", "max_tokens"})
        if role != "subject":
            sampling = {"temperature": 0 if role == "judge" else 1, "max_tokens": getattr(self, f"{role}_max_tokens")}
        is_shared = address and address == self.base_url
        with nullcontext() if is_shared else advising_on(role, SceneOptions):
            return model_settings(
                name, address, key, schema_in_prompt=self.schema_in_prompt and not is_local, **sampling
            )
