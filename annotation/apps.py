from django.apps import AppConfig


class AnnotationConfig(AppConfig):
    name = "annotation"

    def ready(self) -> None:
        from annotation.imports.memory import describe_imported_models
        from annotation.respondents.queries import describe_models

        describe_models.connect(describe_imported_models)
