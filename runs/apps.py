from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from annotation import hooks
        from annotation.exports.tables import TABLES
        from runs.display.descriptions import describe_runs, facts_of_runs
        from runs.driver import RunDriver
        from runs.exports import CALLS, RUNS
        from runs.models import Run

        Run.driver_class = RunDriver
        hooks.describe_sources.provide(describe_runs)
        hooks.describe_models.provide(facts_of_runs)
        TABLES.update(calls=CALLS, runs=RUNS)
