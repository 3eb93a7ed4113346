from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation import hooks
        from annotation.imports.memory import describe_imported_models
        from annotation.studies.next_step import own_step

        hooks.describe_models.provide(describe_imported_models)
        hooks.suggest_step.provide(own_step)
