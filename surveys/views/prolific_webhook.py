"""The address to which Prolific sends its events."""

import logging

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from surveys.prolific.errors import ProlificError
from surveys.prolific.webhooks import WebhookEvent, handle_event, is_from_prolific

logger = logging.getLogger(__name__)


@csrf_exempt
@require_POST
def webhook(request: HttpRequest) -> HttpResponse:
    signature = request.headers.get("X-Prolific-Request-Signature", "")
    timestamp = request.headers.get("X-Prolific-Request-Timestamp", "")
    if not is_from_prolific(signature, timestamp, request.body):
        return HttpResponse("The signature does not fit.\n", content_type="text/plain", status=403)
    try:
        handle_event(WebhookEvent.model_validate_json(request.body))
    except ValidationError:
        return HttpResponse("This is not an event.\n", content_type="text/plain", status=400)
    except ProlificError as error:
        logger.warning("An event from Prolific could not be checked (status %s).", error.status)
        return HttpResponse("The submission could not be fetched.\n", content_type="text/plain", status=503)
    return HttpResponse(status=204)
