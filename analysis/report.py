"""The report: the same whether its ratings come from a study or from a file."""

from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path

from analysis.analyses.exclusions import with_excluded
from analysis.analyses.items import parted_items
from analysis.analyses.published import publication_for
from analysis.background import Background
from analysis.choices import Choices
from analysis.dataset import Dataset
from analysis.findings import Findings
from analysis.loading import load
from analysis.page.document import Document
from analysis.results import Progress, Results, compute_results, no_progress, result_rows
from analysis.sections import sections_of
from analysis.sections.material import Material
from annotation.files.csv_out import Rows, marked_simulated
from annotation.files.ratings import read_ratings
from annotation.files.study import read_questionnaire
from annotation.instrument import Instrument
from annotation.models import Study
from annotation.signals import Warn, announce_leaving, unheeded


@dataclass
class Report:
    title: str
    dataset: Dataset
    is_simulation: bool
    background: Background = field(default_factory=Background)
    alt_test_epsilon: float | None = None
    credit: str = ""
    progress: Progress = no_progress
    uses_second_core: bool = False  # only for a program whose main module may be imported again

    @cached_property
    def material(self) -> Material:
        dataset, epsilon = self.dataset, self.alt_test_epsilon
        if epsilon is None:
            epsilon = dataset.questionnaire.scoring.alt_test_epsilon
        parted = cache(partial(parted_items, dataset))
        restored = cache(partial(with_excluded, dataset, self.background.excluded))
        results = compute_results(
            dataset,
            epsilon,
            self.progress,
            uses_second_core=self.uses_second_core,
            meanwhile=lambda: (parted(), restored()),
        )
        return Material(
            dataset=dataset,
            results=results,
            findings=Findings(dataset, results),
            background=self.background,
            is_simulation=self.is_simulation,
            alt_test_epsilon=epsilon,
            parted=parted(),
            restored=restored(),
            publication=publication_for(dataset, results),
        )

    @cached_property
    def results(self) -> Results:
        material = self.material
        results = material.results | material.findings.clear_results()
        for part in (*material.parted, material.restored, material.publication):
            results |= part.results() if part else {}
        return results

    @cached_property
    def document(self) -> Document:
        material = self.material
        self.progress(19, 20, "Charts and tables")
        return Document(self.title, sections_of(material), self.is_simulation, self.credit)

    def rows(self) -> Rows:
        rows = result_rows(self.results)
        if self.credit:
            rows = (
                (*row, "credit" if not number else self.credit if number == 1 else "")
                for number, row in enumerate(rows)
            )
        return marked_simulated(rows) if self.is_simulation else rows

    def body(self) -> str:
        return self.document.body

    def html(self) -> str:
        return self.document.html()

    def write(self, folder: Path) -> None:
        self.document.write(folder, self.rows())


def study_report(
    study: Study, choices: Choices | None = None, alt_test_epsilon: float | None = None, warn: Warn = unheeded
) -> Report:
    choices = choices or Choices()
    studies = [study, *choices.other_studies]
    for one in studies:
        announce_leaving(one, warn)
    dataset, background = load(study, choices)
    credit = "\n".join(dict.fromkeys(one.spec.credit for one in studies if one.spec.credit))
    return Report(study.title, dataset, study.is_simulation, background, alt_test_epsilon, credit)


def file_report(
    ratings_path: Path, questions_path: Path, alt_test_epsilon: float | None = None, choices: Choices | None = None
) -> Report:
    questionnaire, choices = read_questionnaire(questions_path), choices or Choices()
    file = read_ratings(ratings_path, Instrument(questionnaire.questions))
    title = questionnaire.title or f"People and models in {ratings_path.name}"
    dataset = Dataset(questionnaire, file.ratings, baseline=choices.baseline, pool_cohorts=choices.pool_cohorts)
    return Report(title, dataset, file.is_simulation, alt_test_epsilon=alt_test_epsilon, credit=questionnaire.credit)
