"""Entry links that Prolific signs, so that nobody can enter under an id of their own making.

Prolific's token lasts two minutes, and nothing is stored before consent. So the token is checked once, and swapped
for a signature of our own that lets the rater reload and read the consent page at leisure.
"""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.core.cache import cache
from django.core.signing import Signer
from django.http import QueryDict
from django.urls import reverse
from django.utils.crypto import constant_time_compare

from annotation.errors import BystanderError
from annotation.links import site_url
from annotation.models import Study
from surveys.prolific.client import api_origin, certificates
from surveys.prolific.errors import ProlificError

TOKEN_PARAMETER = "prolific_token"
SIGNATURE_PARAMETER = "signature"
ID_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
ISSUER = "https://www.prolific.com"
CLOCK_LEEWAY_SECONDS = 30
KEYS_PATH = "/.well-known/study/jwks.json"
KEYS_CACHED, KEYS_ARE_FRESH = "prolific-keys", "prolific-keys-are-fresh"
KEYS_KEPT_SECONDS, KEYS_FRESH_SECONDS = 12 * 60 * 60, 60


class UnsignedLinkError(BystanderError):
    """The link's token is missing, forged, expired or meant for another study."""


class KeysUnreachableError(BystanderError):
    """Prolific's public keys cannot be fetched, so the link may be good. The rater should try again."""


def check_link(study: Study, query: QueryDict) -> str | None:
    """Checks an entry link. Returns None if it is already vouched for, or else the query string to redirect to."""
    if constant_time_compare(query.get(SIGNATURE_PARAMETER, ""), signature(study, query)):
        return None
    token = query.get(TOKEN_PARAMETER)
    if not token:
        raise UnsignedLinkError("The link is not signed.")
    ids = vouched_ids(study, read_token(token))
    replacement = query.copy()
    del replacement[TOKEN_PARAMETER]
    for name, value in ids.items():
        replacement[name] = value
    replacement[SIGNATURE_PARAMETER] = signature(study, ids)
    return replacement.urlencode()


def signature(study: Study, query: Mapping[str, object]) -> str:
    ids = [query.get(name, "") for name in ID_PARAMETERS]
    return Signer(salt="prolific entry").signature(json.dumps([study.slug, *ids]))


def read_token(token: str) -> dict[str, Any]:
    import jwt

    try:
        key_id = str(jwt.get_unverified_header(token).get("kid"))
        key = jwt.PyJWK(public_key(key_id), "RS256")
        return jwt.decode(
            token,
            key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_LEEWAY_SECONDS,
            options={"require": ["exp", "iss", "aud", "sub"], "verify_aud": False},  # `aud` may hold a query string
        )
    except jwt.ExpiredSignatureError:
        raise UnsignedLinkError("The link has expired.") from None
    except (jwt.PyJWTError, ValueError):
        raise UnsignedLinkError("The link was not signed by Prolific.") from None


def vouched_ids(study: Study, claims: Mapping[str, Any]) -> dict[str, str]:
    values, workspace = claims.get("prolific"), study.spec.recruitment.workspace
    if not isinstance(values, dict) or not values.get("PROLIFIC_PID"):
        raise UnsignedLinkError("The link does not say who it is for.")
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    if not any(leads_to(study, str(address)) for address in audiences):
        raise UnsignedLinkError("The link is for another study.")
    if workspace and values.get("workspace_id") != workspace:
        raise UnsignedLinkError("The link is from another Prolific workspace.")
    ids = {name: str(values.get(name, "")) for name in ID_PARAMETERS}
    ids["SESSION_ID"] = claims["sub"]
    return ids


def leads_to(study: Study, address: str) -> bool:
    try:
        given = urlsplit(address)
    except ValueError:
        return False
    paths = ("", reverse("entry", args=[study.slug]).rstrip("/"))
    return given.hostname == urlsplit(site_url()).hostname and given.path.rstrip("/") in paths


def public_key(key_id: str) -> dict[str, Any]:
    """Prolific's key of this id. An unknown id may be new, so the keys are fetched again, at most once a minute."""
    keys: dict[str, dict[str, Any]] = cache.get(KEYS_CACHED, {})
    if key_id not in keys and not cache.get(KEYS_ARE_FRESH):
        keys = fetch_keys()
        cache.set(KEYS_CACHED, keys, KEYS_KEPT_SECONDS)
        cache.set(KEYS_ARE_FRESH, True, KEYS_FRESH_SECONDS)
    if key_id not in keys:
        raise UnsignedLinkError("The link was not signed by Prolific.")
    return keys[key_id]


def fetch_keys() -> dict[str, dict[str, Any]]:
    import httpx

    try:
        response = httpx.get(api_origin() + KEYS_PATH, timeout=5, verify=certificates())
        keys = response.raise_for_status().json()["keys"]
        return {key["kid"]: key for key in keys}
    except (httpx.HTTPError, ProlificError, ValueError, KeyError, TypeError):
        raise KeysUnreachableError("Prolific's public keys cannot be fetched.") from None
