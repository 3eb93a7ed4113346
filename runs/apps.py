from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "runs"

    def ready(self) -> None:
        from annotation.sources import describe_sources
        from runs.progress import describe_runs

        describe_sources.connect(describe_runs)
