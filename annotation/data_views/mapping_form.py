"""The form in which an owner says what a Qualtrics export's columns mean."""

from typing import Any

from django.conf import settings
from django.http import QueryDict

from annotation.files.qualtrics_mapping import ColumnMapping, Targets
from annotation.instrument import storable
from annotation.models import Study


class MappingForm:
    """Fields are numbered, since a column's name can be any text. `found` comes from the preview's job."""

    def __init__(self, study: Study, found: dict[str, Any], mapping: dict[str, Any]) -> None:
        self.mapping, targets = ColumnMapping(**mapping), Targets(study.spec)
        self.groups = {"Questions": targets.questions, "Demographics": targets.demographics, "Checks": targets.checks}
        self.loops = [
            {"field": f"loop-{n}", "number": number, "wording": wording, "item": self.mapping.loops.get(number, "")}
            for n, (number, wording) in enumerate(found["loops"])
        ]
        self.columns = [
            column
            | {"field": f"column-{n}", "key": key, "item": self.mapping.items.get(column["name"], "")}
            | {"needs_item": not column["is_looped"] and key in targets.questions}
            for n, column in enumerate(found["columns"])
            for key in [self.mapping.columns.get(column["name"], "")]
        ]
        self.codes: list[dict[str, Any]] = [
            {"field": f"{column['field']}-code-{n}", "name": column["name"], "cell": cell, "value": value}
            | {"options": targets.all[column["key"]].options}
            for column in self.columns
            if column["key"] in targets.all
            for given in [self.mapping.codes.get(column["name"], {})]
            for n, (cell, value) in enumerate(sorted((dict.fromkeys(column["strange"], "") | given).items()))
        ]

    @property
    def needs_items(self) -> bool:
        return any(column["needs_item"] for column in self.columns)

    @property
    def fits_a_page(self) -> bool:
        return len(self.loops) + 2 * len(self.columns) + len(self.codes) < settings.DATA_UPLOAD_MAX_NUMBER_FIELDS - 10

    def read(self, posted: QueryDict) -> ColumnMapping:
        def given(field: str, otherwise: str) -> str:
            return storable(str(posted.get(field, otherwise))).strip()

        codes: dict[str, dict[str, str]] = {}
        for code in self.codes:
            if value := given(code["field"], code["value"]):
                codes.setdefault(code["name"], {})[code["cell"]] = value
        return ColumnMapping(
            columns=self.mapping.columns | {c["name"]: given(c["field"], c["key"]) for c in self.columns},
            loops=self.mapping.loops | {loop["number"]: given(loop["field"], loop["item"]) for loop in self.loops},
            items={c["name"]: item for c in self.columns if (item := given(f"{c['field']}-item", c["item"]))},
            item_column=given("item_column", self.mapping.item_column),
            codes=codes,
        )
