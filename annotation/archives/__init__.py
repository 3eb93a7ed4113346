"""Moves a whole study between installs: see docs/file-formats.md for the format."""

from annotation.archives.restoring import ADJUSTMENTS, read_archive, restore_study
from annotation.archives.writing import archive_study

__all__ = ["ADJUSTMENTS", "archive_study", "read_archive", "restore_study"]
