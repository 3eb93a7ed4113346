"""What happens around every request: the content policy, HTTPS, and the API's own URL table."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect

Handler = Callable[[HttpRequest], HttpResponseBase]

CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def content_policy(get_response: Handler) -> Handler:
    """Sets the content policy, so that text which reached a page as markup could not run, restyle or send anything."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if not (settings.DEBUG and response.status_code == 500):  # Django's debug page has its styles inline
            response["Content-Security-Policy"] = CONTENT_POLICY
        return response

    return middleware


def https_only(get_response: Handler) -> Handler:
    """Redirects what a proxy says came over HTTP.

    `SECURE_SSL_REDIRECT` would also redirect a visit to the loopback address, and loop behind a proxy that is silent.
    """

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.META.get("HTTP_X_FORWARDED_PROTO") == "http" and settings.PUBLIC_URL.startswith("https:"):
            return HttpResponsePermanentRedirect(settings.PUBLIC_URL + request.get_full_path(), preserve_request=True)
        return get_response(request)

    return middleware


def api_urls_on_demand(get_response: Handler) -> Handler:
    """Gives the API a URL table of its own, so that a web worker loads its libraries only if someone calls it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/api/"):
            request.urlconf = "bystander.api_urls"  # type: ignore[attr-defined]
        return get_response(request)

    return middleware
