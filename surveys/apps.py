from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = "surveys"

    def ready(self) -> None:
        from annotation.exports.tables import TABLES
        from surveys import receivers  # noqa: F401
        from surveys.exports import PAGES, PARTICIPANTS
        from surveys.prolific import receivers as prolific_receivers  # noqa: F401

        TABLES.update(participants=PARTICIPANTS, pages=PAGES)
