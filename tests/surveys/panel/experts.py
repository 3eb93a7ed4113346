"""A panel's raters, who see only the HTML."""

from django.test import Client

from surveys.models import Panelist
from surveys.panel.invitations import invite
from tests.support.raters import Rater
from tests.support.studies import plain_items


def panel_keys(items=6, **keys):
    return {
        "mode": "panel",
        "ratings_per_item": 2,
        "items": plain_items(items) if isinstance(items, int) else items,
    } | keys


class Expert(Rater):
    def __init__(self, panelist):
        self.client, self.pk, self.link = Client(enforce_csrf_checks=True), panelist.pk, panelist.get_absolute_url()
        self.visit(self.link)

    @property
    def panelist(self):
        return Panelist.objects.get(pk=self.pk)

    @property
    def participant(self):
        return self.panelist.participant

    @property
    def share(self):
        return set(self.panelist.allotments.values_list("item__key", flat=True))

    def visit(self, url):
        self.url = url
        return self.reload()

    def open(self, number):
        return self.visit(self.panelist.url_of("panel-item", number))

    def item(self, number):
        return self.panelist.allotments.get(number=number).item

    def skip(self):
        return self.go_on({"_skip": "1"})

    def withdraw(self):
        return self.visit(self.panelist.url_of("panel-withdraw")).post({})


def experts(study, *names):
    """Invited, and past the consent page."""
    return [Expert(panelist).go_on() for panelist in invite(study, names, actor="owner")]
