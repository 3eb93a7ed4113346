"""Keeps a temperature that cannot apply from being paid for as a condition of its own."""

from collections.abc import Sequence
from dataclasses import replace

from annotation.errors import BystanderError, quote
from annotation.models import Respondent, Study
from runs.models import Halt, Run
from runs.providers.base import Adaptation, ModelSettings
from runs.providers.temperature import DEFAULT_TEMPERATURE, takes_no_temperature
from runs.setup.design import Design
from runs.setup.starting import RunPlan, find_run

ADVICE = "Leave --temperature at 1, or choose a model that takes one."


def check_conditions(study: Study, plans: Sequence[RunPlan]) -> None:
    """Refuses a run whose temperature cannot apply, if that is all that sets it apart. Stored runs always resume."""
    earlier: list[tuple[RunPlan, Design]] = []
    for plan in plans:
        asker = plan.asker_for(study)
        if find_run(study, plan, asker):
            continue
        check_temperature(plan.model)
        design, is_ignored = asker.design, takes_no_temperature(plan.model)
        for other, other_design in earlier:
            if is_ignored and are_twins(plan.model, design, other.model, other_design):
                other_name = other.label or str(other.model)
                raise BystanderError(f"{describe_twins(plan.model, other_name)} Keep one of them.")
        earlier.append((plan, design))
        if plan.fresh:
            continue
        for twin in twins_of(study, plan.model, design):
            # A stored Claude run may have been refused only for its API version, which says nothing of the model.
            was_refused = lost_its_temperature(twin) and twin.model.provider != "anthropic"
            if is_ignored or was_refused:
                raise BystanderError(f"{describe_twins(plan.model, str(twin))} Go on with that run, or exclude it.")


def check_temperature(model: ModelSettings) -> None:
    """Refuses a new run whose model under test must have a temperature that it cannot take."""
    if must_apply(model) and takes_no_temperature(model):
        raise BystanderError(f"{model} takes no temperature, so it cannot run at {model.temperature:g}. {ADVICE}")


def must_apply(model: ModelSettings) -> bool:
    """Whether its temperature may never be dropped, as Claude's may not.

    Another server's may be, on the record, for a run that has no twin.
    """
    return model.provider == "anthropic" and model.temperature != DEFAULT_TEMPERATURE


def objection_to_dropping(model: ModelSettings) -> str:
    """Why the model under test must not be called without the temperature that its server has refused."""
    if not must_apply(model):
        return ""
    is_thinking = model.reasoning not in ("", "none")
    advice = "With --reasoning, leave --temperature at 1." if is_thinking else ADVICE
    return f"{model} cannot run at temperature {model.temperature:g}. {advice}"


def objection_of_run(run: Run) -> str:
    """Why a run must not go on without its temperature: its model needs it, or it would then repeat another run."""
    objection = objection_to_dropping(run.model)
    if objection or run.model.temperature == DEFAULT_TEMPERATURE:
        return objection
    twins = twins_of(run.study, run.model, run.design)
    return f"{describe_twins(run.model, str(twins[0]))} Cancel or exclude one of them." if twins else ""


def lost_its_temperature(run: Run) -> bool:
    return Adaptation.NO_TEMPERATURE in run.ledger.adaptations.get(str(run.model), ())


def twins_of(study: Study, model: ModelSettings, design: Design) -> list[Run]:
    counted = study.runs.exclude(halt=Halt.CANCELLED).exclude(respondent__standing=Respondent.Standing.EXCLUDED)
    runs = counted.select_related("respondent", "ledger").order_by("pk")
    return [run for run in runs if are_twins(model, design, run.model, run.design)]


def are_twins(model: ModelSettings, design: Design, other: ModelSettings, other_design: Design) -> bool:
    """Whether two runs differ in their temperature, and in nothing else."""
    at_the_others = replace(model, temperature=other.temperature)
    is_alike = (at_the_others.identity, design.identity) == (other.identity, other_design.identity)
    return is_alike and model.temperature != other.temperature


def describe_twins(model: ModelSettings, other: str) -> str:
    return (
        f"{model} takes no temperature, so a run at {model.temperature:g} and the run {quote(other)} would be one "
        "condition, paid for twice."
    )
