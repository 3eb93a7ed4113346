"""What is kept of an erased person, so that they do not come back."""

from django.db import models

from annotation.models.study import Study


class Erasure(models.Model):
    """A keyed hash of a name that an erased person went by: see `annotation.privacy.erased_ids`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="erasures", db_index=False)
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "digest"], name="erasure_once")]

    def __str__(self) -> str:
        return f"An erasure from {self.study}"
