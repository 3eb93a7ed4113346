"""The web server's options, under both `up` and `web`."""

import gc
import os
from typing import Any

from django.conf import settings
from django.template.loader import get_template
from django.urls import reverse

from annotation.spec.checks import CHECK_TYPES
from annotation.spec.questions import QUESTION_TYPES
from bystander.server.logs import PrivateHandler
from bystander.server.processes import GRACE_SECONDS, leave_with_parent

wsgi_app = "bystander.wsgi"
preload_app = True
worker_class = "gthread"
workers = min(os.cpu_count() or 1, 4)
threads = 4
# Also how long a new connection may stay silent, which in a crowd can be many seconds. A proxy should give up sooner.
keepalive = 75
graceful_timeout = GRACE_SECONDS - 1
control_socket_disable = True
loglevel = "warning"


def on_starting(server: Any) -> None:
    server.log.error_log.handlers = [PrivateHandler()]  # its own would log addresses and paths


def when_ready(server: Any) -> None:
    leave_with_parent()
    warm_up()


def warm_up() -> None:
    """Loads what raters' pages need before the workers are forked, so that no first rater waits for it."""
    reverse("entry", args=["any"])
    QUESTION_TYPES.load()
    CHECK_TYPES.load()
    templates = settings.ASSETS_DIR / "templates"
    for path in (templates / "rater").rglob("*.html"):
        get_template(str(path.relative_to(templates)))
    gc.freeze()  # what is loaded by now stays, so no collection need walk it
    gc.set_threshold(10_000)  # at the default of 700, most pages would pay for a collection
