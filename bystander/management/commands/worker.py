import os
from typing import Any

from django.db import connection

from annotation.management.base import BystanderCommand
from bystander.server.processes import WORKER_COMMAND, WORKER_NICENESS, become


class Command(BystanderCommand):
    help = "Run a worker alone, as a service."

    def handle(self, **options: Any) -> None:
        connection.close()
        os.nice(WORKER_NICENESS)
        become(WORKER_COMMAND)
