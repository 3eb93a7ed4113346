"""The images of a study's items."""

from hashlib import sha256

from django.db import models

from annotation.models.study import Study


def image_key(name: str) -> str:
    """Stands for an image's name in the database and in addresses, where the name could give a condition away."""
    return sha256(name.encode()).hexdigest()[:32]


class StoredImage(models.Model):
    """A cleaned image. It is in the database, so that it is backed up, archived and deleted with its study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="images")
    key = models.CharField(max_length=32, help_text="The `image_key` of the cell that names it.")
    digest = models.CharField(max_length=64, help_text="The SHA-256 of the file that it was made from.")
    media_type = models.CharField(max_length=20)
    content = models.BinaryField()

    rows_per_batch = 8  # since each may hold megabytes

    class Meta:
        verbose_name = "image"
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="image_key_unique")]

    def __str__(self) -> str:
        return self.key
