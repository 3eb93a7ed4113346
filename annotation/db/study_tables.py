"""Every table that is part of a study, found from Django's registry so that no app has to list its own.

A model is part of a study if its keys lead to `Study`. It belongs to the install instead if it has a key to a user,
or says `is_archived = False`.
"""

from dataclasses import dataclass
from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.conf import settings
from django.db import models

from annotation.db import batches

STUDY = "annotation.study"


@dataclass(frozen=True)
class StudyTable:
    model: type[models.Model]
    paths: tuple[str, ...]  # lookups, of which any one may lead from a row to its study's key

    @property
    def name(self) -> str:
        return self.model._meta.label_lower

    @property
    def batch_size(self) -> int:
        """How many of its rows to hold in memory at once. A model with large rows says `rows_per_batch`."""
        return getattr(self.model, "rows_per_batch", batches.BATCH_SIZE)

    def rows(self, study_id: int) -> "models.QuerySet[Any]":
        belongs = models.Q(*((path, study_id) for path in self.paths), _connector=models.Q.OR)
        return self.model._base_manager.filter(belongs).order_by(self.model._meta.pk.attname)


def keys_of(model: type[models.Model]) -> "list[models.ForeignKey[Any, Any]]":
    return [field for field in model._meta.local_concrete_fields if isinstance(field, models.ForeignKey)]


def target_of(key: "models.ForeignKey[Any, Any]") -> str:
    return key.target_field.model._meta.label_lower


def belongs_to_install(model: type[models.Model]) -> bool:
    has_user = any(target_of(key) == settings.AUTH_USER_MODEL.lower() for key in keys_of(model))
    needs_install = any(
        belongs_to_install(key.target_field.model)
        for key in keys_of(model)
        if not key.null and key.related_model != model
    )
    return has_user or needs_install or not getattr(model, "is_archived", True)


def study_tables(apps: Apps = installed_apps) -> list[StudyTable]:
    """Lists a study's tables: its own first, and each other after those that it cannot do without."""
    found = {STUDY: StudyTable(apps.get_model(STUDY), ("pk",))}
    waiting = [
        model
        for model in apps.get_models(include_auto_created=True)
        if not (model._meta.proxy or model._meta.label_lower == STUDY or belongs_to_install(model))
    ]
    waiting.sort(key=lambda model: model._meta.label_lower)
    while True:
        ready = [model for model in waiting if is_ready(model, found)]
        if not ready:
            return list(found.values())
        # An optional key is best filled at once, too, and can be unless keys run in a circle.
        model = min(ready, key=lambda model: any(target_of(key) not in found for key in keys_of(model)))
        found[model._meta.label_lower] = StudyTable(model, paths_from(model, found))
        waiting.remove(model)


def is_ready(model: type[models.Model], found: dict[str, StudyTable]) -> bool:
    keys = keys_of(model)
    return any(target_of(key) in found for key in keys) and all(key.null or target_of(key) in found for key in keys)


def paths_from(model: type[models.Model], found: dict[str, StudyTable]) -> tuple[str, ...]:
    """The lookups from a model to its study: through its first required key, or else through any optional one."""
    keys = [key for key in keys_of(model) if target_of(key) in found]
    required = [key for key in keys if not key.null]
    paths = []
    for key in required[:1] or keys:
        paths += [f"{key.name}__{path}" for path in found[target_of(key)].paths]
    return tuple(paths)
