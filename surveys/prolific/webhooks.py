"""Prolific's events, by which a returned place is freed at once.

Events repeat, come out of order and name no study. So each is only a cue to fetch the submission.
"""

import base64
import hmac

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from pydantic import BaseModel

from surveys.fieldwork.progress import participants
from surveys.models import Listing, Webhook
from surveys.prolific.api_replies import Id, RemoteSubmission, Secret, Subscription
from surveys.prolific.client import Client, parse_reply, read_json
from surveys.prolific.errors import ProlificError
from surveys.prolific.listings import check_id, require_public_address
from surveys.prolific.reconciling import apply_submission, reconcile

EVENT_TYPE = "submission.status.change"


class WebhookEvent(BaseModel):
    event_type: str
    resource_id: Id


def sign(secret: str, timestamp: str, body: bytes) -> str:
    return base64.b64encode(hmac.digest(secret.encode(), timestamp.encode() + body, "sha256")).decode()


def is_from_prolific(signature: str, timestamp: str, body: bytes) -> bool:
    secrets = Webhook.objects.values_list("secret", flat=True)
    return any(constant_time_compare(signature, sign(secret, timestamp, body)) for secret in secrets)


def handle_event(event: WebhookEvent) -> None:
    if event.event_type != EVENT_TYPE or not Listing.objects.exists():
        return
    with Client(retries=0, timeout=5) as client:  # Prolific sends the event again if this fails
        try:
            remote = client.get(f"/submissions/{event.resource_id}/", RemoteSubmission)
        except ProlificError as error:
            if error.status == 404:
                return
            raise
        for listing in Listing.objects.filter(prolific_id__in=[remote.study_id, remote.parent_study_id]):
            participant = participants(listing.study).exclude(external_id="").filter(external_id=remote.person).first()
            if participant and participant.submission_id == remote.id:
                apply_submission(participant, remote)
            elif participant:  # they may have two submissions, and this may not be the one that counts
                reconcile(listing.study, client)


def subscribe(workspace: str, *, again: bool = False) -> str:
    require_public_address()
    check_id(workspace, "workspace")
    target = settings.PUBLIC_URL + reverse("prolific-webhook")
    with Client() as client:
        webhook, _ = Webhook.objects.update_or_create(
            workspace=workspace, defaults={"secret": workspace_secret(client, workspace)}
        )
        if webhook.target == target and not again:
            return f"Prolific already sends this workspace's events to {target}"
        body = {"event_type": EVENT_TYPE, "target_url": target, "workspace_id": workspace}
        response = client.send("POST", "/hooks/subscriptions/", body, is_repeatable=False)
        subscription = parse_reply(subscription_in(read_json(response)), Subscription)
        confirmation = response.headers.get("X-Hook-Secret")
        if not confirmation:
            raise ProlificError("Prolific gave no X-Hook-Secret with which to confirm the subscription.")
        client.send("POST", f"/hooks/subscriptions/{subscription.id}/", {"secret": confirmation})
    Webhook.objects.filter(pk=webhook.pk).update(target=target)
    return f"Prolific now sends this workspace's events to {target}"


def workspace_secret(client: Client, workspace: str) -> str:
    """The workspace's one secret, made only if it has none. Making another would break whatever else uses it."""
    for secret in client.each(f"/hooks/secrets/?workspace_id={workspace}", Secret):
        return secret.value
    return client.post("/hooks/secrets/", {"workspace_id": workspace}, Secret).value


def subscription_in(body: object) -> object:
    """The new subscription in a reply. Prolific's sources disagree on whether it comes inside `results`."""
    if isinstance(body, dict):
        body = body.get("results", body)
    return body[0] if isinstance(body, list) and body else body
