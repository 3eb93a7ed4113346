from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]


def api_urls_on_demand(get_response: Handler) -> Handler:
    """The API has a URL table of its own, so that a web worker loads its libraries only if someone calls it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/api/"):
            request.urlconf = "bystander.api_urls"  # type: ignore[attr-defined]
        return get_response(request)

    return middleware
