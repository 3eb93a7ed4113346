"""Full addresses, for the places that have no request to take them from."""

import fcntl
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from annotation.hooks import entry_path
from annotation.models import Study
from annotation.privacy.temporary_folders import is_held
from annotation.spec.platforms import PLATFORMS

DEFAULT_ORIGIN = "http://127.0.0.1:8000"


def origin_file() -> Path:
    """The file that holds the web server's address, which is written each time that it starts."""
    return Path(settings.DATA_DIR, "address")


def remember_origin(origin: str) -> None:
    """Stores the server's address, so that other commands print links to the port that it really uses.

    Each server also keeps a locked file of its own, since several can run on one data folder and any can stop.
    """
    origin_file().write_text(origin)
    for path in server_files():
        if not is_held(path):
            path.unlink(missing_ok=True)
    unlisted = origin_file().with_name(f".address-{secrets.token_hex(4)}")
    unlisted.write_text(origin)
    descriptor = os.open(unlisted, os.O_RDONLY)  # open for as long as the process lives
    os.set_inheritable(descriptor, True)  # `web` turns into gunicorn
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    unlisted.rename(unlisted.with_name(f"address-{time.time_ns()}"))


def server_files() -> list[Path]:
    """The files in which servers hold their addresses, newest first."""
    return sorted(Path(settings.DATA_DIR).glob("address-[0-9]*"), reverse=True)


def site_url() -> str:
    """The public address, or else that of the newest server that is running, or else the one last used."""
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    for path in [*filter(is_held, server_files()), origin_file()]:
        with suppress(FileNotFoundError):
            return path.read_text()
    return DEFAULT_ORIGIN


def rater_link(study: Study, cohort: str = "", language: str = "") -> str:
    query = []
    if cohort:
        query.append(f"cohort={cohort}")
    if language:
        query.append(f"lang={language}")
    platform = PLATFORMS.get(study.spec.recruitment.source)
    if platform and platform.query:
        query.append(platform.query)
    (path,) = entry_path(study)
    link = site_url() + path
    return f"{link}?{'&'.join(query)}" if query else link
