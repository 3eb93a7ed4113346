"""One shape for every refusal."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response

from annotation.errors import FAULTS_SHOWN, BystanderError, FaultyFileError
from annotation.message_rewording import for_api

MEANINGS = {
    "400": "The request does not fit this schema.",
    "401": "The token is missing, unknown or revoked.",
    "403": "Your role in the study is too low, or the token is read-only.",
    "404": "There is no such record or page.",
    "409": "The request is well formed, but Bystander refuses it. `detail` says why.",
    "413": "The body is too large. Send a file instead.",
    "415": "The body has a type that this route does not read.",
    "422": "A file has faults, which `faults` lists.",
    "429": "Too many requests. `Retry-After` says how many seconds to wait.",
}


class FaultSerializer(serializers.Serializer[Any]):
    file = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class ErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    faults = FaultSerializer(many=True, required=False)


def refusal_of(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # which imports this module, through the settings

    match error:
        case FaultyFileError():
            return Response(ErrorSerializer({"detail": str(error), "faults": error.faults[:FAULTS_SHOWN]}).data, 422)
        case BystanderError():
            return Response({"detail": for_api(str(error))}, 409)
        case ValidationError():
            return Response({"detail": " ".join(sentences_in(error.detail))}, 400)
        case RequestDataTooBig():
            return Response({"detail": MEANINGS["413"]}, 413)
        case SuspiciousOperation():
            return Response({"detail": str(error)}, 400)
    return exception_handler(error, context)


def sentences_in(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, part in detail.items():
            yield from sentences_in(part, place if name == "non_field_errors" else f"{place}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for part in detail:
            yield from sentences_in(part, place)
    else:
        yield f"{place}: {detail}" if place else str(detail)
