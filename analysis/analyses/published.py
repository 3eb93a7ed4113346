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
        results = Results()
        for table in self.tables:
            for row in table.rows:
                source = HUMAN if row.of == "people" else ""
                for key, value in row.values.items():
                    results[Address(f"published_{row.metric}", key, row.option, source)] = Estimate(value, note=note)
        return results


def publication_for(dataset: Dataset, results: Results) -> Publication | None:
    """The paper that the study names, cut down to the figures that the study has too."""
    files = {path.parent.name: path for path in settings.BUNDLED_STUDIES_DIR.glob("*/published.yaml")}
    path = files.get(dataset.questionnaire.published)
    if not path:
        return None
    publication = Publication.model_validate(yaml.safe_load(path.read_text(encoding="utf-8")))
    source = dataset.people.name
    for table in publication.tables:
        for row in table.rows:
            row.values = {key: value for key, value in row.values.items() if row.own_address(key, source) in results}
        table.rows = [row for row in table.rows if row.values]
    publication.tables = [table for table in publication.tables if table.rows]
    return publication if publication.tables else None
