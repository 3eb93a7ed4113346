"""What a study keeps from one import to the next."""

from typing import Any

from annotation.files.qualtrics_mapping import ColumnMapping
from annotation.models import ImportMemory, Study
from annotation.sources import ModelFacts


def memory_of(study: Study) -> ImportMemory:
    return ImportMemory.objects.get_or_create(study_id=study.pk)[0]


def saved_mapping(study: Study) -> ColumnMapping:
    return ColumnMapping(**ImportMemory.objects.filter(study=study).values_list("mapping", flat=True).first() or {})


def save_mapping(study: Study, mapping: ColumnMapping) -> None:
    ImportMemory.objects.update_or_create(study_id=study.pk, defaults={"mapping": mapping.model_dump()})


def describe_imported_models(study: Study, **_: Any) -> dict[str, ModelFacts]:
    stored = ImportMemory.objects.filter(study=study).values_list("model_facts", flat=True).first() or {}
    return {label: ModelFacts(**facts) for label, facts in stored.items()}
