"""The layout of the NormReact release. Its names for answers are data, in `fixtures/normreact/release/`."""

import re
from functools import cache
from pathlib import Path

from django.conf import settings

from annotation.errors import quote
from annotation.files.yaml.reading import YamlFile
from annotation.questions.spelling import loosely
from annotation.spec import Part

STIMULI = ("id", "stimuli-male", "stimuli-female", "norm-target in stimuli-male", "norm-target in stimuli-female")
PROCESSED = ("emotion_type", "emotion", "strength_value", "actor_gender", "stimuli", "actor")
RAW_RUN = ("actor_emotion_strength", "id", "gender", "stimuli", "actor")


class RoleColumns(Part):
    type: str
    picks: str
    strengths: str


class QuestionColumns(Part):
    columns: list[str]
    values: dict[str, list[str]]  # each option's spellings

    def values_by_spelling(self) -> dict[str, str]:
        return {spelling: value for value, spellings in self.values.items() for spelling in spellings}


class ReleasedModel(Part):
    name: str
    group: str
    temperature: float


class ReleaseLayout(Part):
    paths: list[list[str]]
    twins: dict[str, str]
    foundations: dict[str, str]
    roles: dict[str, RoleColumns]
    pick_spellings: dict[str, str]
    questions: dict[str, QuestionColumns]
    demographics: dict[str, dict[str, str]]
    models: dict[str, ReleasedModel]

    def item_id(self, scenario: str, twin: str) -> str:
        return f"{scenario}-{self.twins[twin]}"

    def pick(self, name: str) -> str:
        return self.pick_spellings.get(loosely(name), loosely(name))

    def demographic(self, column: str, cell: str) -> str | None:
        text = re.sub(r"[.,]0+$", "", loosely(cell))
        for value, pattern in self.demographics[column].items():
            if re.search(pattern, text):
                return value
        return None


def release_folder() -> Path:
    return Path(settings.BUNDLED_STUDIES_DIR) / "normreact" / "release"


@cache
def release_layout() -> ReleaseLayout:
    return ReleaseLayout.model_validate(YamlFile(release_folder() / "layout.yaml").data)


def scenario_id(cell: str, column: str) -> str:
    whole = re.fullmatch(r"0*(\d{1,9})(?:[.,]0{1,2})?", cell)
    if whole:
        return whole[1]
    raise ValueError(f"Column {quote(column)}: {quote(cell)} is not a scenario's number.")
