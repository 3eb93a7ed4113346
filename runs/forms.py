"""The console's form for a run. `RunOptions` does the checking, as it does for the command."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from pydantic import ValidationError

from annotation import limits
from annotation.advice import for_console, labels_of
from annotation.errors import BystanderError, FaultyFileError
from annotation.models import Study
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, MOST_AUDIT_ITEMS
from runs.costs.budget_settings import LONGEST_TIMEOUT, MOST_BUDGET
from runs.costs.estimates import Estimate, estimate
from runs.providers.base import DEFAULT_TIMEOUT
from runs.setup.allowed_servers import check_allowed
from runs.setup.options import PROMPT_FILES, RunOptions, option_problems, read_prompt_file
from runs.setup.starting import DEFAULT_SAMPLES

SECTIONS = {
    "Model": ("model", "base_url", "api_key_env", "label", "group"),
    "Size and money": ("samples", "limit", "budget", "price", "rated_only"),
    "Sampling": ("temperature", "reasoning", "max_tokens", "shuffle_options", "fresh"),
    "Prompt": ("language", "questions", "persona", "completion", "schema_in_prompt"),
    "Advice and its judge": ("advice", "judge", "judge_base_url", "judge_api_key_env", "judge_price"),
    "Pace": ("concurrency", "requests_per_minute", "tokens_per_minute", "timeout"),
}
OPEN_SECTIONS = 2
SCHEMA_IN_PROMPT = "Put the schema in the prompt"


def line(label: str, hint: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=hint, required=False)


def whole(label: str, hint: str = "", initial: int | None = None) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=hint, required=False, initial=initial, min_value=1)


def tick(label: str) -> forms.BooleanField:
    return forms.BooleanField(label=label, required=False)


def prose(label: str, hint: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=hint, required=False, widget=forms.Textarea({"rows": 4}))


def deadline(**bounds: Any) -> forms.FloatField:
    hint = f"The longest that one call may take. Empty for {DEFAULT_TIMEOUT}, or for what a resumed run has."
    return forms.FloatField(label="Seconds per call", help_text=hint, required=False, **bounds)


class RunForm(forms.Form):
    model = forms.CharField(label="Model", help_text="openai:NAME, anthropic:NAME, google:NAME or local:NAME")
    base_url = line("Server address", "Empty for the maker’s own.")
    api_key_env = line("Key variable", "Its name, never the key. Empty for the maker’s usual one, or for no key.")
    label = line("Label", "The run’s name in results.")
    group = line("Group", "Such as hosted or open.")
    samples = whole("Samples per item", initial=DEFAULT_SAMPLES)
    limit = whole("Items", "The first so many. Empty for all.")
    budget = forms.FloatField(label="Budget", help_text="In US dollars, for the whole run.", required=False)
    price = line("Price", "Dollars per million input and output tokens, such as 1.75,14. Empty for the listed one.")
    rated_only = tick("Only items that people have rated")
    temperature = forms.FloatField(label="Temperature", required=False, initial=1)
    reasoning = line("Reasoning", "Such as none, low or high.")
    max_tokens = whole("Token limit", "Per reply, reasoning included.")
    shuffle_options = tick("Shuffle the options for each sample")
    fresh = tick("Make a new run, even if one has these settings")
    language = forms.ChoiceField(label="Language", required=False)
    questions = line("Questions", "Keys, with commas between. Empty for all.")
    persona = line("Persona", "Added to the system prompt.")
    completion = tick("Ask a base model by plain completion")
    schema_in_prompt = tick(SCHEMA_IN_PROMPT)
    system_prompt = prose("System prompt", "Empty for none.")
    system_prompt_file = forms.FileField(label="Or upload a system prompt", required=False)
    template = prose("Template", "What goes before the questions, with {text} for the item. Empty for the raters’ own.")
    template_file = forms.FileField(label="Or upload a template", required=False)
    advice = line("Advised questions", "Keys of the questions onto which a judge maps free advice.")
    judge = line("Judge", "PROVIDER:NAME")
    judge_base_url = line("Judge’s server")
    judge_api_key_env = line("Judge’s key variable")
    judge_price = line("Judge’s price")
    concurrency = whole("Calls in flight", "Over all workers. Empty for 8.")
    requests_per_minute = whole("Requests per minute")
    tokens_per_minute = whole("Tokens per minute")
    timeout = deadline()

    options: RunOptions
    estimate: Estimate | None = None

    def __init__(self, study: Study, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.study, self.data = study, self.data.copy()  # type: ignore[attr-defined]
        self.fields["language"].choices = [(code, code) for code in study.spec.languages]  # type: ignore[attr-defined]

    @property
    def sections(self) -> list[dict[str, Any]]:
        sections = []
        for number, (title, names) in enumerate(SECTIONS.items()):
            texts = [(self[name], self[f"{name}_file"]) for name in PROMPT_FILES if title == "Prompt"]
            fields = [self[name] for name in names]
            touched = [field for field in (*fields, *sum(texts, ())) if field.name != "language"]
            is_used = self.is_bound and any(field.errors or field.name in self.changed_data for field in touched)
            sections.append(
                {"title": title, "fields": fields, "texts": texts, "is_open": number < OPEN_SECTIONS or is_used}
            )
        return sections

    @property
    def digest(self) -> str:
        """Of what was estimated, so that only that is started."""
        return hashlib.sha256(self.options.model_dump_json().encode()).hexdigest()

    def clean(self) -> None:
        for name in PROMPT_FILES:
            self._take_upload(name)
        if self.errors:
            return
        given = {name: self.cleaned_data[name] for name in RunOptions.model_fields}
        try:
            self.options = RunOptions.model_validate({name: v for name, v in given.items() if v not in ("", None)})
            plan = self.options.plan()
            check_allowed(*plan.design.models_with(plan.model))
            self.estimate = estimate(self.study, plan)
        except ValidationError as error:
            for name, problem in option_problems(error):
                self.add_error(name, f"{self[name].label} {problem}")
        except BystanderError as error:
            self.add_error(None, for_console(str(error), labels_of(self)))

    def _take_upload(self, name: str) -> None:
        """An upload's text moves into its box, since a browser does not send a file twice."""
        if upload := self.cleaned_data.get(f"{name}_file"):
            try:
                self.cleaned_data[name] = self.data[name] = text_of(upload)  # type: ignore[index]
            except FaultyFileError as error:
                self.add_error(f"{name}_file", error.faults[0].message)


def text_of(upload: UploadedFile) -> str:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "prompt.txt")).write_bytes(upload.read(limits.STUDY_FILE_BYTES + 1))
        return read_prompt_file(path)


class ResumeForm(forms.Form):
    budget = forms.FloatField(label="Budget", required=False, min_value=0, max_value=MOST_BUDGET)
    timeout = deadline(min_value=1, max_value=LONGEST_TIMEOUT)


class AuditForm(forms.Form):
    items = forms.IntegerField(
        label="Verdicts to check", initial=DEFAULT_AUDIT_ITEMS, min_value=1, max_value=MOST_AUDIT_ITEMS
    )
    slug = line("The new study’s slug", "Empty to have one made.")
