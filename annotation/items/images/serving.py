"""Sends an image to a browser. Whoever calls this has checked that the visitor may see the item."""

from base64 import b64encode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.cache import get_conditional_response, patch_cache_control
from django.utils.crypto import salted_hmac
from django.utils.http import quote_etag

from annotation.items.content import image_name
from annotation.items.images.cleaning import CleanImage
from annotation.models import Item, Study
from annotation.models.images import image_key

PREVIEW_URL = "preview_image_url"


def show_unsaved_image(item: Item, image: CleanImage) -> None:
    """Has pages show an item of the editor with its image inline, since that has no address yet."""
    vars(item)[PREVIEW_URL] = f"data:{image.media_type};base64,{b64encode(image.read()).decode()}"


def members_image_url(study: Study, item: Item) -> str:
    """Where the study's members get an item's image. Nothing if it has none."""
    name = image_name(study.spec, item)
    if not name:
        return ""
    return vars(item).get(PREVIEW_URL) or reverse("item-image", args=[study.slug, image_key(name)])


def image_response(request: HttpRequest, study: Study, item: Item | None) -> HttpResponse:
    """The image of this item, or of this gold item. Raises Http404 if it has none."""
    name = image_name(study.spec, item) if item else ""
    if not name:
        raise Http404
    return stored_image_response(request, study, image_key(name))


def stored_image_response(request: HttpRequest, study: Study, key: str) -> HttpResponse:
    image = get_object_or_404(study.images.defer("content"), key=key)
    etag = quote_etag(salted_hmac("image", image.digest).hexdigest())  # a plain digest could be looked up
    response = get_conditional_response(request, etag=etag)
    response = response or HttpResponse(bytes(image.content), content_type=image.media_type)
    response["ETag"] = etag
    response["Cross-Origin-Resource-Policy"] = "same-origin"
    patch_cache_control(response, private=True, no_cache=True)
    return response
