"""The form in which an owner says what a table's columns mean."""

from typing import Any

from django.conf import settings
from django.http import QueryDict

from annotation.files.other_tools.mapping import ROLES, ColumnMapping, MappingTargets
from annotation.models import Study
from annotation.questions.spelling import storable

NO_ANSWER = "(no answer)"  # a code that stands for none; an empty choice is one that has not been made
ROLE_LABELS = {
    "rater": ("The rater", "Choose"),
    "item": ("The item’s id or text", "None: see below"),
    "kind": ("Human or model", "None: all are people"),
    "cohort": ("The cohort", "None"),
}


class MappingForm:
    """A mapping as fields, which are numbered since a column's name can be any text. `found` comes from a preview."""

    def __init__(self, study: Study, found: dict[str, Any], mapping: dict[str, Any]) -> None:
        self.mapping, self._targets = ColumnMapping(**mapping), MappingTargets(study.spec)
        self.own_rater = found.get("own_rater", "ResponseId")
        self.groups = {
            "Questions": self._targets.questions,
            "Demographics": self._targets.demographics,
            "Checks": self._targets.checks,
        }
        self.roles = [self._role(role) for role in ROLES]
        self.loops = [
            {"field": f"loop-{n}", "number": number, "wording": wording, "item": self.mapping.loops.get(number, "")}
            for n, (number, wording) in enumerate(found["loops"])
        ]
        self.columns = [self._column(f"column-{n}", column) for n, column in enumerate(found["columns"])]
        self.codes = [code for column in self.columns for code in self._codes(column)]

    def _role(self, role: str) -> dict[str, str]:
        label, without = ROLE_LABELS[role]
        without = self.own_rater if role == "rater" and self.own_rater else without
        return {"field": f"{role}_column", "label": label, "without": without, "name": self.mapping.roles.get(role, "")}

    def _column(self, field: str, column: dict[str, Any]) -> dict[str, Any]:
        key, item = self.mapping.columns.get(column["name"], ""), self.mapping.items.get(column["name"], "")
        needs_item = not column["is_looped"] and key in self._targets.questions
        return column | {"field": field, "key": key, "item": item, "needs_item": needs_item}

    def _codes(self, column: dict[str, Any]) -> list[dict[str, Any]]:
        if column["key"] not in self._targets.all:
            return []
        values = dict.fromkeys(column["strange"], "")
        for cell, value in self.mapping.codes.get(column["name"], {}).items():
            values[cell] = value or NO_ANSWER
        choices = {option.value: option.caption for option in self._targets.all[column["key"]].options}
        choices[NO_ANSWER] = NO_ANSWER
        return [
            {
                "field": f"{column['field']}-code-{n}",
                "name": column["name"],
                "cell": cell,
                "value": value,
                "choices": choices if value in choices or not value else choices | {value: value},
            }
            for n, (cell, value) in enumerate(sorted(values.items()))
        ]

    @property
    def needs_items(self) -> bool:
        return any(column["needs_item"] for column in self.columns)

    @property
    def fits_a_page(self) -> bool:
        return len(self.loops) + 2 * len(self.columns) + len(self.codes) < settings.DATA_UPLOAD_MAX_NUMBER_FIELDS - 20

    def read(self, posted: QueryDict) -> ColumnMapping:
        """The mapping as it was edited. A field that was not posted keeps its value."""

        def given(field: str, otherwise: str) -> str:
            return storable(str(posted.get(field, otherwise))).strip()

        keys = {column["name"]: given(column["field"], column["key"]) for column in self.columns}
        codes: dict[str, dict[str, str]] = {}
        for code in self.codes:
            value = given(code["field"], code["value"])
            if value and keys[code["name"]]:
                codes.setdefault(code["name"], {})[code["cell"]] = "" if value == NO_ANSWER else value
        items = {}
        for column in self.columns:
            item = given(f"{column['field']}-item", column["item"])
            if item or column["name"] in self.mapping.items:
                items[column["name"]] = item
        loops = {loop["number"]: given(loop["field"], loop["item"]) for loop in self.loops}
        roles = {role["field"]: given(role["field"], role["name"]) for role in self.roles}
        return ColumnMapping(
            columns=self.mapping.columns | keys, loops=self.mapping.loops | loops, items=items, codes=codes, **roles
        )
