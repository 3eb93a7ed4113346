import pytest

from annotation.files.file_warnings import reading_files


@pytest.fixture
def file_warnings():
    """What readers have warned of."""
    warnings = []
    with reading_files(warn=warnings.append):
        yield warnings
