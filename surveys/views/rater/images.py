"""An item's image, under the secret address of the page that shows it. The address names neither item nor file."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from annotation.items.images.serving import image_response
from surveys.flow.pages import pages_reached, step_at
from surveys.flow.queries import participant_at
from surveys.flow.saved_answers import may_look_back
from surveys.flow.submitting import may_continue


@require_safe
def step_image(request: HttpRequest, slug: str, number: int, token: str) -> HttpResponse:
    """A rater gets an image for just as long as they can see its page."""
    participant, has_left = participant_at(slug, token)
    now = timezone.now()
    may_see = may_look_back(participant, now) if participant.outcome else may_continue(participant, now)
    if has_left or not may_see or not 1 <= number <= len(pages_reached(participant)):
        raise Http404
    step = step_at(participant, number - 1)
    return image_response(request, participant.study, None if step.is_skipped else step.item)
