"""The console's reports, which a worker builds and keeps until something that they show changes."""

from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Count, Max, QuerySet, Sum
from django.urls import reverse
from django.utils import timezone

from analysis.report.choices import Choices
from annotation.accounts.roles import Visitor
from annotation.jobs.running import Result, Work, find_job, job_kind, start_job
from annotation.models import Job, Respondent, Response, Role, Study
from annotation.respondents.queries import people, source_descriptions
from annotation.studies.lifecycle import find_study

BODY_FILE = "body.html"
CHARTS_FILE = "charts.zip"
# While answers keep arriving every build is out of date as it ends, and a waiting page would start them forever.
BREATHER = timedelta(seconds=15)
EDITION = 2  # raise it when the same answers give another report, so that kept builds are made again


@dataclass(frozen=True)
class Builds:
    shown: Job | None  # the newest that has finished
    awaited: Job | None  # on its way, or failed
    is_current: bool


def report_builds(study: Study, choices: Choices, user: Visitor | None = None) -> Builds:
    """Starts a build if the last is out of date and none is on its way. The caller checks access to other studies."""
    arguments, key = arguments_of(choices), state_of(study, choices)
    current = find_job(build_report, study=study, key=key)
    if current and current.is_finished:
        return Builds(current, None, is_current=True)
    alike = builds_like(study, arguments)
    newest = next((job for job in alike if job.is_finished), None)
    shown = newest if newest and may_be_shown(newest) else None
    awaited = current or next((job for job in alike if not job.has_ended), None)
    if not awaited and not (shown and is_resting(shown)):
        awaited = start_job(build_report, study=study, user=user, arguments=arguments, key=key)
    return Builds(shown, awaited, is_current=False)


def is_resting(job: Job) -> bool:
    return bool(job.result["data"]["was_overtaken"] and job.ended_at and timezone.now() - job.ended_at < BREATHER)


def may_be_shown(job: Job) -> bool:
    """Not once someone whose answers it may hold has withdrawn, returned or been erased."""
    roll = job.result["data"].get("roll") if job.is_finished else None
    return roll is not None and staying(roll["studies"]).filter(pk__lte=roll["last"]).count() >= roll["count"]


def roll_of(study: Study, choices: Choices) -> dict[str, Any]:
    """Enough to tell later that one of today's people has gone, without naming any."""
    studies = [one.pk for one in (study, *choices.other_studies)]
    return {"studies": studies, **staying(studies).aggregate(count=Count("pk"), last=Max("pk", default=0))}


def staying(studies: list[int]) -> QuerySet[Respondent]:
    return Respondent.objects.filter(study__in=studies, has_left=False).exclude(kind=Respondent.Kind.MODEL)


def builds_like(study: Study, arguments: dict[str, Any]) -> list[Job]:
    """Newest first."""
    jobs = study.jobs.filter(kind=build_report.name).order_by("-created_at")
    return [job for job in jobs if job.arguments == arguments]


def arguments_of(choices: Choices) -> dict[str, Any]:
    others = sorted(other.slug for other in choices.other_studies)
    return {"baseline": choices.baseline, "pool_cohorts": choices.pool_cohorts, "others": others}


def query_of(choices: Choices) -> str:
    return urlencode({name: value for name, value in arguments_of(choices).items() if value}, doseq=True)


def report_url(study: Study, choices: Choices) -> str:
    return f"{reverse('report', args=[study.slug])}?{query_of(choices)}".removesuffix("?")


def state_of(study: Study, choices: Choices) -> str:
    """A digest that changes with the answers, the standings, the demographics, the runs and the study file."""
    included = people(study).filter(standing=Respondent.Standing.INCLUDED).order_by("pk")
    demographics = list(included.values_list("demographics", flat=True))  # a platform's arrive after the answers
    state: list[object] = [EDITION, arguments_of(choices), source_descriptions(study), demographics]
    for one in (study, *sorted(choices.other_studies, key=str)):
        kinds = ("standing", "has_left", "cohort")
        state += [
            (one.pk, one.created_at, one.spec_json),
            list(one.respondents.values_list(*kinds).annotate(Count("pk"), Sum("pk")).order_by(*kinds)),
            Response.objects.filter(respondent__study=one).aggregate(Count("pk"), Sum("pk")),
            one.audit_entries.aggregate(Max("pk")),
        ]
    return sha256(repr(state).encode()).hexdigest()


@job_kind("Building the report", role=Role.VIEWER)
def build_report(work: Work, *, baseline: str, pool_cohorts: bool, others: list[str]) -> Result:
    # Imported here, so that web workers never load NumPy.
    from analysis.report.building import study_report

    study, choices = work.study, Choices(baseline, pool_cohorts, [find_study(slug) for slug in others])
    state, roll = state_of(study, choices), roll_of(study, choices)
    work.report(note="Reading the answers")
    warnings: list[str] = []
    report = study_report(study, choices, warn=warnings.append)
    report.progress, report.uses_second_core = work.report, True
    report.write(work.folder)
    (work.folder / BODY_FILE).write_text(report.body(), encoding="utf-8")
    with ZipFile(work.folder / CHARTS_FILE, "w", ZIP_DEFLATED) as archive:
        for name, chart in report.document.charts.items():
            archive.writestr(name, chart.svg)
    data = {"was_overtaken": state != state_of(study, choices), "roll": roll, "warnings": warnings}
    data["caveats"] = report.caveats
    return Result(link=report_url(study, choices), data=data)
