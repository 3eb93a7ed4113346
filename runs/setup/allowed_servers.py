"""Which servers and key variables the console and the API may name. The command line is the operator's own."""

import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit

from django.conf import settings

from annotation.errors import BystanderError, quote
from runs.providers import LOCAL, MAKERS, is_at_maker, model_settings
from runs.providers.base import ModelSettings

SERVERS, KEY_VARIABLES = "BYSTANDER_MODEL_SERVERS", "BYSTANDER_KEY_VARIABLES"
LOOPBACK, ANY = "loopback", "*"
RESTORED = "It was restored from an archive."  # a stop reason
DEFAULT_KEY_VARIABLES = [*(maker.key_envs[0] for maker in MAKERS.values()), "GOOGLE_API_KEY", "BYSTANDER_MODEL_KEY*"]


def check_allowed(*models: ModelSettings) -> None:
    """Refuses a server or a key variable that is not allowed. Call it first on any model that a web request names."""
    for model in models:
        if not (is_at_maker(model) or any(entry_allows(entry, model) for entry in allowed_servers())):
            what = "local models" if model.provider == LOCAL else f"the server {quote(model.base_url, 200)}"
            raise BystanderError(f"This install does not allow {what}. Its operator can add to {SERVERS}.")
        if model.api_key_env and not any(fnmatchcase(model.api_key_env, name) for name in allowed_key_variables()):
            allowed = ", ".join(allowed_key_variables()) or "none"
            raise BystanderError(
                f"This install does not allow that key variable. It allows: {allowed}. "
                f"Its operator can add to {KEY_VARIABLES}."
            )


def check_if_restored(stop_reason: str, models: Iterable[ModelSettings], *, is_restored: bool = False) -> None:
    """Checks the models of a restored run, whose settings came in a file and have not been checked."""
    if is_restored or stop_reason == RESTORED:
        check_allowed(*(model_settings(str(model), model.base_url, model.api_key_env) for model in models))


def allowed_servers() -> list[str]:
    """The servers that are allowed beside the makers' own."""
    # On a shared install, an owner is not the operator and must not reach its other ports.
    return read_list(SERVERS, default=[] if settings.PUBLIC_URL else [LOOPBACK, LOCAL])


def allowed_key_variables() -> list[str]:
    return read_list(KEY_VARIABLES, default=DEFAULT_KEY_VARIABLES)


def read_list(variable: str, default: list[str]) -> list[str]:
    entries = os.environ.get(variable, "").replace(",", " ").split()
    return [entry for entry in entries if entry != "none"] if entries else default


def entry_allows(entry: str, model: ModelSettings) -> bool:
    if model.provider == LOCAL:
        return entry in (ANY, LOCAL, str(model))
    address = urlsplit(model.base_url)
    if entry == LOOPBACK:
        return is_loopback(address.hostname or "")
    if entry == ANY:
        return True
    is_under_entry = "://" in entry and f"{model.base_url}/".startswith(f"{entry.rstrip('/')}/")
    climbs_out = ".." in unquote(address.path)
    return is_under_entry and not climbs_out


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
