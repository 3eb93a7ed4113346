from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class ScenesConfig(AppConfig):
    name = "scenes"

    def ready(self) -> None:
        from annotation.hooks import data_leaving, study_opening
        from annotation.studies.next_step import step_chosen
        from runs.models import Ledger
        from scenes.driver import SceneDriver
        from scenes.models import Episode, SceneRun
        from scenes.seat import erasing, hook_providers
        from surveys.flow.entry import admission_asked
        from surveys.flow.submitting import item_skipped
        from surveys.views.rater.steps import item_reached

        SceneRun.driver_class = SceneDriver
        item_reached.connect(hook_providers.chat_first)
        item_skipped.connect(hook_providers.is_no_newcomer)
        admission_asked.connect(hook_providers.admit_only_to_a_chat)
        step_chosen.connect(hook_providers.next_step_of_seat)
        study_opening.connect(hook_providers.require_seat)
        pre_delete.connect(erasing.erase_calls_of_episode, Episode)
        post_save.connect(erasing.erase_after_a_shift, Ledger)
        data_leaving.connect(erasing.erase_those_who_left)
