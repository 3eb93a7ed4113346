"""Refuses a model that cannot see a study's images. Some servers would drop them, and answer as usual."""

import os
import re
from typing import Any

from annotation.errors import BystanderError
from runs.providers import LOCAL, is_at_maker
from runs.providers.base import ModelSettings

# The makers' models that read only text. Every current Claude and Gemini model takes images.
TEXT_ONLY = re.compile(
    r"(ft:)?(gpt-3\.5|gpt-4(-32k)?(-0\d{3})?$|gpt-4-(\d{4}|turbo)-preview|o1-(mini|preview)|o3-mini|davinci|babbage)"
    r"|claude-(instant|2)"
)
SECONDS_TO_ASK = 5


def require_image_support(model: ModelSettings) -> None:
    """Raises if the model's kind or name, or its server's list of models, shows that it takes no images."""
    if model.provider == LOCAL:
        reason = "the local provider reads only text"
    elif is_at_maker(model):
        reason = "it reads only text" if TEXT_ONLY.match(model.name.lower()) else ""
    else:
        reason = "its server says that it reads only text" if server_says_it_sees(model) is False else ""
    if reason:
        raise BystanderError(f"This study's items have images, and {model} cannot be shown them: {reason}.")


def server_says_it_sees(model: ModelSettings) -> bool | None:
    """What an OpenAI-compatible server lists of a model, or None if it does not say. This calls no model."""
    import httpx2

    if model.provider != "openai":
        return None
    key = os.environ.get(model.api_key_env, "").strip()
    try:
        with httpx2.Client(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=SECONDS_TO_ASK) as http:
            listing = http.get(f"{model.base_url}/models").json()
            if is_from_ollama(listing):
                shown = http.post(f"{model.base_url.removesuffix('/v1')}/api/show", json={"model": model.name})
                return "vision" in shown.json()["capabilities"]
            return listed_as_seeing(listing, model.name)
    except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
        return None


def is_from_ollama(listing: Any) -> bool:
    return any(entry.get("owned_by") == "library" for entry in listing["data"])


def listed_as_seeing(listing: Any, name: str) -> bool:
    """Reads llama.cpp's list, or OpenRouter's. Any other lacks these keys."""
    entries = {entry["id"]: entry for entry in listing["data"]}
    if name in entries and "architecture" in entries[name]:
        return "image" in entries[name]["architecture"]["input_modalities"]
    [loaded] = listing["models"]  # llama.cpp answers with its one model, whatever name it is asked for
    return "multimodal" in loaded["capabilities"]
