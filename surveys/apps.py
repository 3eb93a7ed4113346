from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = "surveys"

    def ready(self) -> None:
        from annotation.exports.tables import TABLES
        from surveys import hook_providers  # noqa: F401
        from surveys.exports import PAGES, PARTICIPANTS
        from surveys.prolific import hook_providers as prolific_providers  # noqa: F401

        TABLES.update(participants=PARTICIPANTS, pages=PAGES)
