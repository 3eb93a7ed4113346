"""Reading an option's text from a file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.uploadedfile import UploadedFile

from annotation import limits
from annotation.files.text import open_text, unreadable


def read_prompt_file(path: Path) -> str:
    text = open_text(path, limits.STUDY_FILE_BYTES).read().strip()
    if not text:
        raise unreadable(path, "The file is empty.")
    return text


def read_uploaded_prompt(upload: UploadedFile) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder, "prompt.txt")
        path.write_bytes(upload.read(limits.STUDY_FILE_BYTES + 1))
        return read_prompt_file(path)
