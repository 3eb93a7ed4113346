"""What to know about a run before paying for it. None of it stops a run."""

from collections.abc import Iterable
from datetime import date, timedelta

from django.conf import settings
from django.utils import timezone

from annotation.errors import quote
from annotation.files.yaml.reading import YamlFile
from annotation.models import Study
from runs.costs.prices import listing_of
from runs.prompting.asking import Asker
from runs.providers import is_at_maker
from runs.providers.base import ModelSettings
from runs.providers.temperature import DEFAULT_TEMPERATURE, takes_no_temperature
from runs.setup.starting import RunPlan, find_run
from runs.setup.temperature_conditions import lost_its_temperature, must_apply

RETIREMENTS_FILE = "retirements.yaml"
NOTICE = timedelta(days=90)


def cautions_on_plan(study: Study, plan: RunPlan) -> list[str]:
    asker = plan.asker_for(study)
    cautions = cautions_on(plan.design.models_with(plan.model), plan.model)
    run = find_run(study, plan, asker)
    if run and lost_its_temperature(run) and must_apply(run.model) and not takes_no_temperature(run.model):
        cautions.append(
            f"{run} was made at the server's default temperature, and stays so. For a new run, use --fresh."
        )
    if plan.label and not (run or plan.fresh) and study.runs.filter(given_label=plan.label).exists():
        cautions.append(f"The run {quote(plan.label)} has other settings, so this does not resume it, and asks afresh.")
    if plan.design.shuffle_options and not can_be_shuffled(asker):
        cautions.append("Scales keep their order, so --shuffle-options changes nothing here.")
    return cautions


def can_be_shuffled(asker: Asker) -> bool:
    return any(question.can_be_shuffled for question in asker.questions)


def cautions_on(models: Iterable[ModelSettings], subject: ModelSettings | None) -> list[str]:
    """The cautions on the `models` that would be called, of which `subject` is the one under test."""
    cautions = [retirement_caution(model) for model in models]
    if subject and subject.temperature != DEFAULT_TEMPERATURE and takes_no_temperature(subject):
        cautions.append(f"{subject} takes no temperature, so it will not run at {subject.temperature:g}.")
    return list(dict.fromkeys(filter(None, cautions)))


def retirement_caution(model: ModelSettings) -> str:
    if not is_at_maker(model):
        return ""
    day, today = retirement_of(model), timezone.now().date()
    if day and day <= today:
        return f"{model} was retired on {day}. Its calls may fail, or be answered by another model."
    if day and day <= today + NOTICE:
        return f"{model} will be retired on {day}. After that, the run cannot be extended or repeated."
    listing = listing_of(model)
    return f"{model} is deprecated by its maker, and may be retired." if listing and listing.deprecated else ""


def retirement_of(model: ModelSettings) -> date | None:
    days = YamlFile(settings.BUNDLED_STUDIES_DIR / RETIREMENTS_FILE).data.get(model.provider, {})
    name = model.name.lower().removeprefix("models/")
    for day, names in days.items():
        if name in names:
            return date.fromisoformat(day)
    return None
