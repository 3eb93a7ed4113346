"""Who is calling the API, and how often they may."""

from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from redis import RedisError
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

from annotation.accounts.tokens import use_token
from annotation.models import ApiToken


class BearerToken(TokenAuthentication):
    """Knows the caller by their token. No session is accepted, so no other site can make a browser call the API."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiToken]:
        token = use_token(key)
        if token:
            return token.user, token
        raise AuthenticationFailed("This token is unknown, or has been revoked.")


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = BearerToken, "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From your account's page, or `bystander token`."}


class HasFitToken(BasePermission):
    message = "This token is read-only."

    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, ApiToken) and (request.method in SAFE_METHODS or not request.auth.is_read_only)


class PerUser(UserRateThrottle):
    """Limits each user's requests a minute. Only a caller with a token gets this far, so no address is counted."""

    def get_rate(self) -> str:
        return f"{settings.API_REQUESTS_PER_MINUTE}/minute"

    def allow_request(self, request: Request, view: Any) -> bool:
        try:
            return super().allow_request(request, view)
        except RedisError:  # a script must still be able to ask why its run has stalled
            return True
