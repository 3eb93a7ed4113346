import hmac
import secrets

from django.db import models

from annotation.models.study import Study


def new_pseudonym_key() -> str:
    return secrets.token_hex(32)


class ImportMemory(models.Model):
    """What a study keeps from one import for the next."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True, related_name="import_memory")
    pseudonym_key = models.CharField(max_length=64, default=new_pseudonym_key)
    mapping = models.JSONField(default=dict, help_text="What the columns of its Qualtrics exports mean.")
    model_facts = models.JSONField(default=dict, help_text="The fields of `ModelFacts`, by imported model's label.")

    def __str__(self) -> str:
        return f"Imports into {self.study}"

    def pseudonym(self, foreign_id: str) -> str:
        """The same for the same id, so that a repeated import adds nobody, and meaningless without the key."""
        return "rater-" + hmac.new(self.pseudonym_key.encode(), foreign_id.encode(), "sha256").hexdigest()[:14]
