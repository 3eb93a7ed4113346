from rest_framework.test import APIClient

from annotation.accounts.tokens import create_token


def api_of(user, **options):
    client = APIClient(headers={"Authorization": f"Bearer {create_token(user, 'test', **options)}"})
    client.default_format = "json"
    return client
