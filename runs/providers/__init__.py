"""Providers by name. Each is imported on first use, so that web workers never load an SDK or torch."""

import os
import re
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from django.utils.module_loading import import_string

from annotation.errors import BystanderError, quote
from runs.providers.base import ModelSettings, Provider

PROVIDERS = {
    "openai": "runs.providers.openai_chat.OpenAIChat",
    "local": "runs.providers.local.LocalScorer",
}
OPENAI_URL, OPENAI_KEY_ENV = "https://api.openai.com/v1", "OPENAI_API_KEY"
MAKERS_KEY_ENVS = (OPENAI_KEY_ENV, "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY")


def open_provider(model: ModelSettings) -> Provider:
    provider: Provider = import_string(PROVIDERS[model.provider])(model)
    return provider


def model_settings(model: str, base_url: str = "", api_key_env: str = "") -> ModelSettings:
    """Checks what can be checked without a call."""
    provider, _, name = model.strip().partition(":")
    if provider not in PROVIDERS or not name:
        raise BystanderError(f"{quote(model)} is not PROVIDER:NAME with one of the providers {', '.join(PROVIDERS)}.")
    if provider == "local":
        if base_url or api_key_env:
            raise BystanderError("A local model takes no --base-url or --api-key-env.")
        if not (find_spec("torch") and find_spec("transformers")):
            raise BystanderError("Local models need the 'local' extra: run ./start without --slim.")
        # A worker has its own working folder, so a model's folder is stored by its full path.
        return ModelSettings(provider, str(Path(name).resolve()) if Path(name, "config.json").is_file() else name)
    if api_key_env and api_key_env not in os.environ and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", api_key_env):
        raise BystanderError("--api-key-env takes the name of a variable, such as MY_KEY, not the key itself.")
    base_url = checked_address(base_url) if base_url else OPENAI_URL
    if base_url == OPENAI_URL:
        return ModelSettings(provider, name, base_url, api_key_env or OPENAI_KEY_ENV)
    if api_key_env in MAKERS_KEY_ENVS:
        raise BystanderError(f"{api_key_env} is only sent to its maker. Put this server's key in another variable.")
    return ModelSettings(provider, name, base_url, api_key_env)


def checked_address(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        is_web_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise BystanderError("--base-url must be a full address, such as http://localhost:11434/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise BystanderError("--base-url is stored, so it cannot hold a password or a query. Use --api-key-env.")
    return base_url.rstrip("/")
