from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from annotation.exports.tables import TABLES
        from annotation.respondents.queries import describe_models, describe_sources
        from runs.display.descriptions import describe_runs, facts_of_runs
        from runs.driver import RunDriver
        from runs.exports import CALLS, RUNS
        from runs.models import Run

        Run.driver_class = RunDriver
        describe_sources.connect(describe_runs)
        describe_models.connect(facts_of_runs)
        TABLES.update(calls=CALLS, runs=RUNS)
