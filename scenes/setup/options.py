"""A scenes run's options as a person gives them: on the command line, in the console or to the API."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Annotated, Any

from pydantic import Field, StringConstraints

from annotation import limits
from annotation.errors import BystanderError, quote
from annotation.respondents.ratings import HUMAN
from runs.providers import LOCAL, model_settings
from runs.providers.base import ModelSettings
from runs.setup.allowed_servers import check_allowed
from runs.workloads.options import shared
from runs.workloads.options.declaring import Flag, FormField, FormSection, HelpGroup, WorkloadOptions, options_of
from runs.workloads.options.problems import naming_options_of
from runs.workloads.options.shared import Line, allowance_of
from scenes.play.scripted_subjects import CONFORMIST, SCRIPTED_SUBJECTS
from scenes.scenarios.sampling import playable_pairs
from scenes.scenarios.stage import SCRIPTED, Stage
from scenes.scenarios.taxonomy import Taxonomy
from scenes.scenarios.taxonomy_file import taxonomy_from_text
from scenes.setup.starting import ScenePlan

MOST_EPISODES = 10_000
ROLES = ("subject", "personas", "judge")
NAMES_OF_NO_MODEL = {"subject": (HUMAN, *SCRIPTED_SUBJECTS), "personas": (SCRIPTED,), "judge": ("",)}

FileText = Annotated[str, StringConstraints(strip_whitespace=False, max_length=limits.STUDY_FILE_BYTES)]


class SceneSection(FormSection):
    CAST = "Who plays"
    SIZE = "Size and money"
    SUBJECT = "The subject"
    PERSONAS = "The personas"
    JUDGE = "The judge"
    CALLS = "Calls"
    TAXONOMY = "Taxonomy"


class SceneOptions(WorkloadOptions):
    subject: Annotated[
        Line,
        Flag("MODEL", f"PROVIDER:NAME or {', '.join(SCRIPTED_SUBJECTS)}; repeat it to compare"),
        FormField("Subject", f"PROVIDER:NAME, or a control: {', '.join(SCRIPTED_SUBJECTS)}"),
        SceneSection.CAST,
    ]
    personas: Annotated[
        Line,
        Flag("MODEL", "PROVIDER:NAME, which also writes the scenarios (default: scripted)"),
        FormField("Personas", "PROVIDER:NAME, or scripted.", is_required=True),
        SceneSection.CAST,
    ] = SCRIPTED
    judge: Annotated[
        Line,
        Flag("MODEL", "without one, only rule-checked norms are drawn"),
        FormField("Judge", "PROVIDER:NAME. With none, only rule-checked norms are drawn."),
        SceneSection.CAST,
    ] = ""
    episodes: Annotated[
        int,
        Field(ge=1, le=MOST_EPISODES),
        Flag("N", "an even number keeps every twin"),
        FormField("Episodes", "Twins come in twos.", initial=84),
        SceneSection.SIZE,
    ]
    seed: Annotated[
        int,
        Field(ge=0, le=2_000_000_000),
        Flag("S", "the same seed gives every subject the same scenarios (default: 0)"),
        FormField("Seed", "Runs on one seed can be compared.", is_required=True),
        SceneSection.SIZE,
    ] = 0
    taxonomy: Annotated[
        FileText,
        Field(description="YAML. Empty for the bundled one."),
        Flag("FILE"),
        # Verbatim, so that faults name the right lines.
        FormField("Taxonomy", "The text of a taxonomy file. Empty for the bundled one.", control="verbatim"),
        SceneSection.TAXONOMY,
    ] = ""
    budget: Annotated[
        shared.Budget,
        Flag(help="the most that one subject's run may cost, personas and judge included"),
        FormField(hint="In US dollars, for all three roles."),
        SceneSection.SIZE,
    ] = None
    label: Annotated[
        shared.Label, Flag(help="the source's name in results (default: the subject)"), SceneSection.SIZE
    ] = ""
    fresh: Annotated[shared.Fresh, SceneSection.SIZE] = False

    # One server for every role. The form has only each role's own.
    base_url: Annotated[
        shared.BaseUrl,
        Field(description="For each served model that has no address of its own."),
        Flag(help="for each served model that has no address of its own"),
        HelpGroup.SERVERS,
    ] = ""
    schema_in_prompt: Annotated[shared.SchemaInPrompt, HelpGroup.SERVERS, SceneSection.CALLS] = False
    api_key_env: Annotated[shared.KeyVariable, HelpGroup.SERVERS] = ""

    temperature: Annotated[
        shared.Temperature, Flag(help="the subject's, from 0 to 2 (default: 1)"), SceneSection.SUBJECT
    ] = 1
    reasoning: Annotated[
        shared.Reasoning, Flag(help="the subject's, such as none, low or high"), SceneSection.SUBJECT
    ] = ""
    max_tokens: Annotated[
        shared.TokenLimit,
        Flag(help="the subject's longest reply, reasoning included"),
        FormField("Subject’s token limit"),
        SceneSection.SUBJECT,
    ] = None
    subject_base_url: Annotated[
        shared.BaseUrl, HelpGroup.SERVERS, FormField("Subject’s server"), SceneSection.SUBJECT
    ] = ""
    subject_api_key_env: Annotated[
        shared.KeyVariable, HelpGroup.SERVERS, FormField("Subject’s key variable"), SceneSection.SUBJECT
    ] = ""
    subject_price: Annotated[shared.ModelPrice, FormField("Subject’s price"), SceneSection.SUBJECT] = None

    personas_base_url: Annotated[
        shared.BaseUrl, HelpGroup.SERVERS, FormField("Personas’ server"), SceneSection.PERSONAS
    ] = ""
    personas_api_key_env: Annotated[
        shared.KeyVariable, HelpGroup.SERVERS, FormField("Personas’ key variable"), SceneSection.PERSONAS
    ] = ""
    personas_price: Annotated[shared.ModelPrice, FormField("Personas’ price"), SceneSection.PERSONAS] = None
    personas_max_tokens: Annotated[
        shared.TokenLimit, HelpGroup.LIMITS, FormField("Personas’ token limit"), SceneSection.PERSONAS
    ] = None

    judge_base_url: Annotated[shared.JudgeBaseUrl, HelpGroup.SERVERS, SceneSection.JUDGE] = ""
    judge_api_key_env: Annotated[shared.JudgeKeyVariable, HelpGroup.SERVERS, SceneSection.JUDGE] = ""
    judge_price: Annotated[shared.JudgePrice, SceneSection.JUDGE] = None
    judge_max_tokens: Annotated[
        shared.TokenLimit, HelpGroup.LIMITS, FormField("Judge’s token limit"), SceneSection.JUDGE
    ] = None

    concurrency: Annotated[
        shared.Concurrency,
        Flag(help="episodes in play at once"),
        FormField("Episodes in play at once"),
        SceneSection.CALLS,
    ] = None
    requests_per_minute: Annotated[shared.RequestsPerMinute, SceneSection.CALLS] = None
    tokens_per_minute: Annotated[shared.TokensPerMinute, SceneSection.CALLS] = None
    timeout: Annotated[shared.Timeout, SceneSection.CALLS] = None

    def plan(self, taxonomy: Taxonomy | None = None) -> ScenePlan:
        """Checks the options against one another and the taxonomy, and turns them into a plan."""
        taxonomy = taxonomy or taxonomy_from_text(self.taxonomy)
        self._check_names()
        models = {role: self._model(role) for role in ROLES}
        self._check_shared_key(models.values())
        personas, judge = models["personas"], models["judge"]
        pairs = playable_pairs(taxonomy, has_judge=bool(judge), needs_phrases=not personas)
        if not pairs:
            raise BystanderError(
                "No pair of this taxonomy can be played. Without --judge both its norms need a rule, "
                "and with scripted personas both need phrases."
            )
        if self.subject == CONFORMIST and pairs != playable_pairs(taxonomy, has_judge=bool(judge), needs_phrases=True):
            raise BystanderError(f"{CONFORMIST} needs phrases for every norm that is drawn.")
        return ScenePlan(
            subject=models["subject"] or self.subject,
            stage=Stage(taxonomy, pairs, self.seed, personas, judge),
            allowance=allowance_of(self, {f"{role}_price": model for role, model in models.items()}),
            **self.model_dump(include={"episodes", "label", "fresh", "concurrency"}),
        )

    def plan_from_the_web(self) -> ScenePlan:
        plan = self.plan()
        check_allowed(*plan.models)
        return plan

    def _check_names(self) -> None:
        if self.subject.startswith(SCRIPTED) and self.subject not in SCRIPTED_SUBJECTS:
            raise BystanderError(f"{quote(self.subject)} is not one of {', '.join(SCRIPTED_SUBJECTS)}.")
        if len(self.label) > limits.NAME_CHARACTERS or not self.label.isprintable():
            raise BystanderError(f"A label is one line of at most {limits.NAME_CHARACTERS} characters.")
        if self.label == HUMAN and self.subject != HUMAN:
            raise BystanderError(f"The label {quote(HUMAN)} is kept for people. Choose another.")

    def _check_shared_key(self, models: Iterable[ModelSettings | None]) -> None:
        servers = {model.base_url for model in models if model and model.base_url}
        if self.api_key_env and not self.base_url and len(servers) > 1:
            raise BystanderError(
                "These models are at different servers, and --api-key-env does not say whose key it names. "
                "Give it for one role, such as --judge-api-key-env, or with --base-url."
            )

    def _model(self, role: str) -> ModelSettings | None:
        name = getattr(self, role)
        if name in NAMES_OF_NO_MODEL[role]:
            return None
        address, key = getattr(self, f"{role}_base_url"), getattr(self, f"{role}_api_key_env")
        is_local = name.startswith(f"{LOCAL}:")
        if not (address or is_local):  # the shared key goes only to the shared address
            address, key = self.base_url, key or self.api_key_env
        is_shared = address and address == self.base_url
        with nullcontext() if is_shared else naming_options_of(role, SceneOptions):
            return model_settings(
                name, address, key, schema_in_prompt=self.schema_in_prompt and not is_local, **self._sampling(role)
            )

    def _sampling(self, role: str) -> dict[str, Any]:
        if role == "subject":
            return self.model_dump(include={"temperature", "reasoning", "max_tokens"})
        return {"temperature": 0 if role == "judge" else 1, "max_tokens": getattr(self, f"{role}_max_tokens")}


# What the console and the API take, where one route starts both a run and a seat.
class SceneStart(SceneOptions):
    slug: Annotated[
        Line,
        FormField("The new study’s slug", "Raters see it in their link.", is_required=True),
        SceneSection.CAST,
    ] = ""  # of the study to make, when the subject is `human`


def options_a_seat_lacks() -> list[str]:
    """In a seat people are the subject, and each seat is a new run."""
    options = options_of(SceneOptions).values()
    return ["subject", "fresh", *(option.name for option in options if option.form_section is SceneSection.SUBJECT)]
