from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection
from django.urls import reverse

from annotation.errors import BystanderError
from annotation.links import remember_origin, site_url
from annotation.management.base import BystanderCommand, number_between
from bystander.install.first_admin import USERNAME, first_admin_password, password_file
from bystander.server.processes import HOST, become, listen, web_command


class Command(BystanderCommand):
    help = "Run the web server alone, as a service."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default=HOST, help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=number_between(0, 65_535), default=8000, help="(default: %(default)s)")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        if host != HOST and not settings.PUBLIC_URL:
            raise BystanderError("With --host, set BYSTANDER_PUBLIC_URL to the address that raters will open.")
        listener = listen(port, host)
        listener.set_inheritable(True)
        remember_origin(f"http://{HOST}:{listener.getsockname()[1]}")
        self.stdout.write(f"Console: {site_url()}{reverse('studies')}")
        if first_admin_password():  # a service's output is a log, so the password stays out of it
            self.stdout.write(f"Sign in as {USERNAME}, with the password in {password_file()}")
        connection.close()
        become(web_command(listener))
