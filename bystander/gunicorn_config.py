"""The web server's options, under both `up` and `web`."""

import os
from typing import Any

from bystander.logs import PrivateHandler
from bystander.processes import GRACE_SECONDS, leave_with_parent

wsgi_app = "bystander.wsgi"
preload_app = True
worker_class = "gthread"
workers = min(os.cpu_count() or 1, 4)
threads = 4
keepalive = 2  # deploy/Caddyfile gives up an idle connection sooner, so it never sends on one that is closing
graceful_timeout = GRACE_SECONDS - 1
control_socket_disable = True
loglevel = "warning"


def on_starting(server: Any) -> None:
    server.log.error_log.handlers = [PrivateHandler()]  # its own would log addresses and paths


def when_ready(server: Any) -> None:
    leave_with_parent()
