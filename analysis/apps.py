from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        from analysis import hook_providers
        from annotation import hooks

        hooks.tab_links.provide(hook_providers.tab_links)
        hooks.link_after_import.provide(hook_providers.link_after_import)
        hooks.suggest_step.provide(hook_providers.suggest_step)
