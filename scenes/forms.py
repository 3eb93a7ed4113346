"""The console's form for a run or a seat. `SceneOptions` does the checking, as it does for the command."""

import hashlib
from typing import Any

from django import forms
from django.contrib.auth.models import User
from pydantic import ValidationError

from annotation.advice import for_console, labels_of
from annotation.errors import BystanderError, FaultyFileError
from annotation.respondents.ratings import HUMAN
from annotation.studies.staging import require_slug
from runs.forms import SCHEMA_IN_PROMPT, deadline, line, prose, tick, whole
from runs.setup.options import option_problems
from scenes.play.scripted_subjects import SCRIPTED_SUBJECTS
from scenes.scenarios.stage import SCRIPTED
from scenes.setup.estimates import Estimate, estimate
from scenes.setup.options import SceneOptions
from scenes.setup.starting import Plan

SECTIONS = {
    "Who plays": ("subject", "personas", "judge", "slug"),
    "Size and money": ("episodes", "seed", "budget", "label", "fresh"),
    "The subject": (
        "temperature",
        "reasoning",
        "max_tokens",
        "subject_base_url",
        "subject_api_key_env",
        "subject_price",
    ),
    "The personas": ("personas_base_url", "personas_api_key_env", "personas_price", "personas_max_tokens"),
    "The judge": ("judge_base_url", "judge_api_key_env", "judge_price", "judge_max_tokens"),
    "Calls": ("concurrency", "requests_per_minute", "tokens_per_minute", "timeout", "schema_in_prompt"),
    "Taxonomy": ("taxonomy",),
}
OPEN_SECTIONS = 2
ADDRESS, KEY = "Empty for the maker’s own.", "Its name, never the key."
PRICE = "Dollars per million input and output tokens, such as 1.75,14."


class SceneForm(forms.Form):
    subject = forms.CharField(label="Subject", help_text=f"PROVIDER:NAME, or a control: {', '.join(SCRIPTED_SUBJECTS)}")
    slug = forms.CharField(label="The new study’s slug", help_text="Raters see it in their link.")
    personas = forms.CharField(label="Personas", help_text="PROVIDER:NAME, or scripted.", initial=SCRIPTED)
    judge = line("Judge", "PROVIDER:NAME. With none, only rule-checked norms are drawn.")
    episodes = forms.IntegerField(label="Episodes", help_text="Twins come in twos.", initial=84, min_value=1)
    seed = forms.IntegerField(label="Seed", help_text="Runs on one seed can be compared.", initial=0, min_value=0)
    budget = forms.FloatField(label="Budget", help_text="In US dollars, for all three roles.", required=False)
    label = line("Label", "The source’s name in results.")
    fresh = tick("Make a new run, even if one has these settings")
    temperature = forms.FloatField(label="Temperature", required=False, initial=1)
    reasoning = line("Reasoning", "Such as none, low or high.")
    max_tokens = whole("Subject’s token limit")
    subject_base_url = line("Subject’s server", ADDRESS)
    subject_api_key_env = line("Subject’s key variable", KEY)
    subject_price = line("Subject’s price", PRICE)
    personas_base_url = line("Personas’ server", ADDRESS)
    personas_api_key_env = line("Personas’ key variable", KEY)
    personas_price = line("Personas’ price", PRICE)
    personas_max_tokens = whole("Personas’ token limit")
    judge_base_url = line("Judge’s server", ADDRESS)
    judge_api_key_env = line("Judge’s key variable", KEY)
    judge_price = line("Judge’s price", PRICE)
    judge_max_tokens = whole("Judge’s token limit")
    concurrency = whole("Episodes in play at once")
    requests_per_minute = whole("Requests per minute")
    tokens_per_minute = whole("Tokens per minute")
    timeout = deadline()
    schema_in_prompt = tick(SCHEMA_IN_PROMPT)
    taxonomy = prose("Taxonomy", "The text of a taxonomy file. Empty for the bundled one.")

    options: SceneOptions
    plan: Plan
    estimate: Estimate | None = None

    def __init__(self, user: User, data: Any, *, is_seat: bool) -> None:
        super().__init__(data)
        self.user = user
        for name in ("subject", "fresh", *SECTIONS["The subject"]) if is_seat else ("slug",):
            del self.fields[name]
        self.fields["taxonomy"].strip = False  # type: ignore[attr-defined]  # so that faults name the right lines

    @property
    def sections(self) -> list[dict[str, Any]]:
        sections = []
        for number, (title, names) in enumerate(SECTIONS.items()):
            if fields := [self[name] for name in names if name in self.fields]:
                is_used = self.is_bound and any(field.errors or field.name in self.changed_data for field in fields)
                sections.append({"title": title, "fields": fields, "is_open": number < OPEN_SECTIONS or is_used})
        return sections

    @property
    def digest(self) -> str:
        """Of what was estimated, so that only that is started."""
        return hashlib.sha256(self.options.model_dump_json().encode()).hexdigest()

    def clean(self) -> None:
        if self.errors:
            return
        given = {name: value for name, value in self.cleaned_data.items() if value not in ("", None)}
        try:
            if "slug" in given:
                require_slug(given.pop("slug"))
            self.options = SceneOptions.model_validate({"subject": HUMAN} | given)
            self.plan = self.options.plan_from_the_web()
            self.estimate = estimate(self.plan, self.user)
        except ValidationError as error:
            for name, problem in option_problems(error, SceneOptions):
                self.add_error(name, f"{self[name].label} {problem}")
        except BystanderError as error:
            field = "taxonomy" if isinstance(error, FaultyFileError) and "taxonomy" in given else None
            self.add_error(field, for_console(str(error), labels_of(self)))
