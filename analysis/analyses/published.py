"""A paper's figures, to stand beside a study's own."""

from typing import Literal

import yaml
from django.conf import settings
from pydantic import BaseModel

from analysis.data.dataset import Dataset
from analysis.results.table import Address, Results
from analysis.stats import Estimate
from annotation.respondents.ratings import HUMAN


class PublishedRow(BaseModel):
    """One metric on several variables."""

    label: str
    metric: str
    option: str = ""
    of: Literal["people", "models"] = "people"
    is_percent: bool = False
    is_second_hand: bool = False  # taken from articles on the paper, and not from its released tables
    values: dict[str, float]

    def own_address(self, key: str, source: str) -> Address:
        return Address(self.metric, key, self.option, source)


class PublishedTable(BaseModel):
    title: str
    is_folded: bool = False
    rows: list[PublishedRow]


class Publication(BaseModel):
    citation: str
    basis: str
    tables: list[PublishedTable]

    def results(self) -> Results:
        note = f"Published, and not this study's: {self.citation}"
        return {
            row.own_address(key, HUMAN if row.of == "people" else "")._replace(
                metric=f"published_{row.metric}"
            ): Estimate(value, note=note)
            for table in self.tables
            for row in table.rows
            for key, value in row.values.items()
        }


def publication_for(dataset: Dataset, results: Results) -> Publication | None:
    """Only the figures that this study has too, so those of replaced questions lapse."""
    files = {path.parent.name: path for path in settings.BUNDLED_STUDIES_DIR.glob("*/published.yaml")}
    if not (path := files.get(dataset.questionnaire.published)):
        return None
    publication = Publication.model_validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    for table in publication.tables:
        for row in table.rows:
            source = dataset.people.name
            row.values = {key: value for key, value in row.values.items() if row.own_address(key, source) in results}
        table.rows = [row for row in table.rows if row.values]
    publication.tables = [table for table in publication.tables if table.rows]
    return publication if publication.tables else None
