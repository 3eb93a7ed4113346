import pytest

from tests.support.install import unavailable


@pytest.fixture(scope="session")
def small_model():
    from huggingface_hub import snapshot_download

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        snapshot_download(name, allow_patterns=["*.json", "merges.txt", "model.safetensors"])
    except OSError as error:
        unavailable(f"{name} could not be downloaded: {error}")
    return name
