"""The receipts by which a console form is carried out only once."""

from uuid import uuid4

from django.db import models


class FormReceipt(models.Model):
    """Says that a console form was sent, but not by whom or with what: see `annotation.console.repeated_forms`."""

    id = models.UUIDField(primary_key=True, default=uuid4)
    key = models.CharField(max_length=64, unique=True, help_text="A keyed hash of the page and of what was sent.")
    page = models.CharField(max_length=64, db_index=True, help_text="A keyed hash of the page alone.")
    is_finished = models.BooleanField(default=False)
    led_to = models.TextField(blank=True, help_text="The path that it redirected to, without the query.")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)

    is_archived = False

    def __str__(self) -> str:
        return f"form sent at {self.created_at}"
