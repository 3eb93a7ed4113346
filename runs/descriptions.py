"""What the report, the console and the exports say about how a run was made."""

from typing import Any

from django.db.models import Count, QuerySet

from annotation.models import Study
from annotation.sources import ModelFacts
from runs.asking import JUDGE_STEP
from runs.design import Mode
from runs.models import Attempt, Run
from runs.progress import Progress, progress_by_run
from runs.providers import LOCAL, is_at_maker
from runs.providers.base import Adaptation

MODES = {
    Mode.SURVEY: "every question in one call",
    Mode.COMPLETION: "one plain completion per question",
    Mode.ADVICE: "free advice, mapped onto the questions by a judge",
}
ENDINGS = {"stopped": " It stopped early.", "paused": " It is paused.", "cancelled": " It was cancelled."}


def temperature_used(run: Run) -> float | None:
    was_refused = Adaptation.NO_TEMPERATURE in run.ledger.adaptations.get(str(run.model), ())
    return None if was_refused else run.model.temperature


def settings_of(run: Run, reported_models: list[str]) -> dict[str, str]:
    """By names for readers. A report may be published, so a private server's address is left out."""
    model, design, temperature = run.model, run.design, temperature_used(run)
    is_scored = model.provider == LOCAL and design.mode == Mode.SURVEY
    server = "the maker's" if is_at_maker(model) else "a custom one"
    settings = {
        "Model": str(model),
        "Reported as": ", ".join(reported_models),
        "Server": "this machine" if model.provider == LOCAL else server,
        "Asked by": "scoring each question's options" if is_scored else MODES[design.mode],
        "Temperature": "the server's default" if temperature is None else f"{temperature:g}",
        "Reasoning": model.reasoning,
        "Token limit": str(model.max_tokens or ""),
        "Language": design.language or run.study.spec.languages[0],
        "Questions": ", ".join(design.questions),
        "Option order": "shuffled per sample" if design.shuffle_options else "",
        "Judge": str(design.judge or ""),
        "System prompt": design.system_prompt,
        "Persona": design.persona,
        "Template": design.template,
        "Notes": " ".join(run.ledger.notes),
    }
    return {name: value for name, value in settings.items() if value}


def reported_models(attempts: QuerySet[Attempt]) -> dict[int, list[str]]:
    """The names that servers gave for the model under test, by ledger."""
    named = attempts.exclude(reported_model="").exclude(step=JUDGE_STEP).values_list("ledger", "reported_model")
    by_ledger: dict[int, list[str]] = {}
    for ledger_id, name in named.distinct().order_by("reported_model"):
        by_ledger.setdefault(ledger_id, []).append(name)
    return by_ledger


def describe_runs(study: Study, **_: Any) -> dict[str, str]:
    return {str(progress.run): sentence_on(progress) for progress in progress_by_run(study)}


def sentence_on(progress: Progress) -> str:
    run, design = progress.run, progress.run.design
    how = "" if design.mode == Mode.SURVEY else f", by {MODES[design.mode]}"
    persona = "a persona" if design.persona else "a system prompt" if design.system_prompt else "no persona"
    return f"A real run of {run.model}{how}, with {persona}: {progress.summary}.{ENDINGS.get(progress.state, '')}"


def sheets_tried(run: Run) -> dict[str, int]:
    """By item, whatever came of them. The parts of a sheet share its number."""
    settled = run.samples.exclude(outcome="").values_list("item__key")
    return dict(settled.annotate(Count("number", distinct=True)))


def facts_of_runs(study: Study, **_: Any) -> dict[str, ModelFacts]:
    reported = reported_models(Attempt.objects.filter(ledger__study=study))
    return {
        str(progress.run): ModelFacts(
            settings=settings_of(progress.run, reported.get(progress.run.ledger_id, [])),
            outcomes=progress.outcomes,
            temperature=temperature_used(progress.run),
            group=progress.run.group,
            is_advice=progress.run.design.mode == Mode.ADVICE,
            tried=sheets_tried(progress.run),
            state=progress.state,
        )
        for progress in progress_by_run(study)
    }
