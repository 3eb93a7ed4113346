from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class ScenesConfig(AppConfig):
    name = "scenes"

    def ready(self) -> None:
        from annotation import hooks
        from annotation.studies.next_step import step_chosen
        from runs.models import Ledger
        from scenes.driver import SceneDriver
        from scenes.models import Episode, SceneRun
        from scenes.seat import erasing, hook_providers
        from surveys.hooks import admission_asked, item_reached, item_skipped

        SceneRun.driver_class = SceneDriver
        item_reached.provide(hook_providers.chat_first)
        item_skipped.provide(hook_providers.is_no_newcomer)
        admission_asked.provide(hook_providers.admit_only_to_a_chat)
        step_chosen.connect(hook_providers.next_step_of_seat)
        hooks.study_opening.provide(hook_providers.require_seat)
        hooks.data_leaving.provide(erasing.erase_those_who_left)
        pre_delete.connect(erasing.erase_calls_of_episode, Episode)
        post_save.connect(erasing.erase_after_a_shift, Ledger)
