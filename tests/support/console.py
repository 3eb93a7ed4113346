import re

from django.contrib.auth.models import User
from django.test import Client

from annotation.jobs import running
from annotation.models import Membership


def member(study, role, username=None):
    user = User.objects.create_user(username or f"{role}-of-{study.slug}")
    Membership.objects.create(study=study, user=user, role=role)
    return user


def client_of(user):
    client = Client()
    client.force_login(user)
    return client


def hidden_fields(response):
    """What a browser would send back unasked. Where a page has several forms, the last one's value stands."""
    return dict(re.findall(r'<input type="hidden" name="(.*?)" value="(.*?)"', response.text))


def page_token(client):
    """The field that tells a newly loaded page from every other."""
    return hidden_fields(client.get("/console/account/"))


def finish_jobs():
    """Do here what a worker would do."""
    while job := running.unended_jobs().order_by("created_at").first():
        running.work_on(job.pk)
