from django.apps import AppConfig


class SurveysConfig(AppConfig):
    name = "surveys"

    def ready(self) -> None:
        from annotation.exports import TABLES
        from surveys.exports import PARTICIPANTS

        TABLES["participants"] = PARTICIPANTS
