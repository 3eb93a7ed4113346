"""The sign-in that each install makes for itself."""

import secrets
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from bystander.install.data_dir import write_private

USERNAME = "admin"


def password_file() -> Path:
    return Path(settings.DATA_DIR) / "admin-password"


def first_admin_password() -> str | None:
    """The password that was made for this install, for as long as nobody has changed it."""
    path = password_file()
    if not User.objects.exists():
        write_private(path, secrets.token_urlsafe(15))
        User.objects.create_superuser(USERNAME, password=path.read_text())
    admin = User.objects.filter(username=USERNAME).first()
    if admin and path.exists():
        password = path.read_text()
        if admin.check_password(password):
            return password
    path.unlink(missing_ok=True)
    return None
