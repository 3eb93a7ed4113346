import json
from typing import Any

from annotation.management.base import BystanderCommand
from bystander.study_schema import study_schema


class Command(BystanderCommand):
    help = "Print the JSON Schema of the study file, for an editor."

    def handle(self, **options: Any) -> None:
        self.stdout.write(json.dumps(study_schema(), indent=1))
