"""The report: the same whether its ratings come from a study or from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db.models import Count, Sum
from django.template.loader import render_to_string
from redis import RedisError

from analysis.charts import colour
from analysis.dataset import Dataset
from analysis.exhibits import Exhibitor
from analysis.gaps import largest_gaps
from analysis.legend import shown_name
from analysis.results import Results, compute_results, result_rows
from annotation.files.csv_out import Rows, marked_simulated, replacing, write_csv
from annotation.files.ratings import read_ratings
from annotation.files.study import read_questionnaire
from annotation.instrument import Instrument
from annotation.models import Respondent, Study
from annotation.ratings import HUMAN
from annotation.sources import count_by_standing, included_ratings, included_responses, source_descriptions

CACHE_SECONDS = 3600


@dataclass
class Report:
    title: str
    dataset: Dataset
    is_simulation: bool
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by source
    alt_test_epsilon: float | None = None

    @cached_property
    def results(self) -> Results:
        return compute_results(self.dataset, self.alt_test_epsilon)

    def rows(self) -> Rows:
        rows = result_rows(self.results)
        return marked_simulated(rows) if self.is_simulation else rows

    def context(self) -> dict[str, Any]:
        dataset = self.dataset
        sources = [
            {
                "name": shown_name(source, dataset, simulated=self.is_simulation),
                "colour": colour(position),
                "source": source,
                "description": self.descriptions.get(source.name, ""),
            }
            for position, source in enumerate(dataset.sources)
        ]
        answering = {source.name for source in dataset.sources}
        silent = [(name, description) for name, description in self.descriptions.items() if name not in answering]
        context = {"report": self, "sources": sources, "silent_sources": silent}
        if not len(dataset.scenario_of_item):
            return context
        exhibitor = Exhibitor(dataset, self.results, simulated=self.is_simulation)
        return context | {
            "has_answers": True,
            "headline": exhibitor.headline(),
            "gaps": [largest_gaps(dataset, self.results, model) for model in dataset.models],
            "exhibits": exhibitor.questions() + exhibitor.measures(),
        }

    def body(self) -> str:
        return render_to_string("report/body.html", self.context())

    def html(self) -> str:
        stylesheet = (settings.ASSETS_DIR / "static" / "bystander.css").read_text(encoding="utf-8")
        return render_to_string(
            "report/standalone.html", {"report": self, "body": self.body(), "stylesheet": stylesheet}
        )

    def write(self, folder: Path) -> None:
        write_csv(folder / "results.csv", self.rows())
        with replacing(folder / "report.html") as file:
            file.write(self.html())


def study_report(study: Study) -> Report:
    return Report(study.title, Dataset(study.spec, included_ratings(study)), study.is_simulation, describe(study))


def cached_body(study: Study) -> str:
    """A report takes seconds to build, so it is kept until something that it shows changes."""
    responses = included_responses(study).aggregate(Count("pk"), Sum("pk"))
    state = (study.pk, study.created_at, responses, study.audit_entries.count(), describe(study))
    key = f"report-{sha256(repr(state).encode()).hexdigest()}"
    try:
        return str(cache.get_or_set(key, lambda: study_report(study).body(), CACHE_SECONDS))
    except RedisError:
        return study_report(study).body()


def describe(study: Study) -> dict[str, str]:
    counts = count_by_standing(study)
    descriptions = {HUMAN: f"Left out: {counts['excluded']:,} excluded and {counts['pending']:,} unfinished."}
    runs = source_descriptions(study)
    for model in study.respondents.filter(kind=Respondent.Kind.MODEL):
        origin = (
            "Not a real run: these answers are part of the simulation." if study.is_simulation else "Imported answers."
        )
        exclusion = f" Excluded ({model.reasons_text})." if model.standing == Respondent.Standing.EXCLUDED else ""
        descriptions[model.label] = runs.get(model.label, origin) + exclusion
    return descriptions


def file_report(ratings_path: Path, questions_path: Path, alt_test_epsilon: float | None = None) -> Report:
    questionnaire = read_questionnaire(questions_path)
    file = read_ratings(ratings_path, Instrument(questionnaire.questions))
    title = questionnaire.title or f"People and models in {ratings_path.name}"
    return Report(title, Dataset(questionnaire, file.ratings), file.is_simulation, alt_test_epsilon=alt_test_epsilon)
