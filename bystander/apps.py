from importlib import import_module

from django.apps import AppConfig


class BystanderConfig(AppConfig):
    name = "bystander"

    def ready(self) -> None:
        import_module("bystander.celery")  # so that every process sends its tasks to our broker
