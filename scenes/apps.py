from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class ScenesConfig(AppConfig):
    name = "scenes"

    def ready(self) -> None:
        from annotation.signals import data_leaving, study_opening
        from runs.models import Ledger
        from scenes.models import Episode
        from scenes.seat import erasing, receivers
        from surveys.views.rater import item_reached

        item_reached.connect(receivers.chat_first)
        study_opening.connect(receivers.require_seat)
        pre_delete.connect(erasing.erase_calls_of_episode, Episode)
        post_save.connect(erasing.erase_after_a_shift, Ledger)
        data_leaving.connect(erasing.erase_those_who_left)
