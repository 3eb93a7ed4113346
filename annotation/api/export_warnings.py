"""Lists of people's data, which erase what is due first and pass on any warning."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import ListRoute, StudyRoute
from annotation.hooks import announce_leaving
from annotation.views.data.streaming import WARNING_HEADER


class PeopleListRoute(ListRoute, StudyRoute):
    """A list of people's data. Finding who has left may call Prolific, so only the first page does."""

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        warnings: list[str] = []
        if request.query_params.get("page", "1") == "1":
            announce_leaving(self.study, warnings.append)
        response = super().list(request, *args, **kwargs)
        if warnings:
            response[WARNING_HEADER] = " ".join(warnings)
        return response
