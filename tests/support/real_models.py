"""Fixtures for the real SmolLM2, by itself and behind llama.cpp's server. Import them into a conftest."""

import os
import shutil
import subprocess
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import pytest

from tests.support.install import eventually, unavailable
from tests.support.services import free_port

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bystander-tests"


def downloaded(name):
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "merges.txt", "model.safetensors"]))
    except OSError as error:
        unavailable(f"{name} could not be downloaded: {error}")


@pytest.fixture(scope="session")
def small_model():
    downloaded(SMALL_MODEL)
    return SMALL_MODEL


@pytest.fixture(scope="session")
def llama_server():
    """The address to give as --base-url. It has two slots of 2,048 tokens."""
    if not shutil.which("llama-server"):
        unavailable("llama-server is not installed: it is in conda-forge's llama.cpp")
    if not (weights := CACHE / "SmolLM2-135M-Instruct.gguf").exists():
        from tests.support.gguf_file import write_gguf

        CACHE.mkdir(parents=True, exist_ok=True)
        write_gguf(downloaded(SMALL_MODEL), partial := weights.with_suffix(f".{os.getpid()}"))
        partial.replace(weights)
    port = free_port()
    # One thread: llama.cpp's threads wait for one another by spinning, which crawls on a busy machine.
    options = ["--host", "127.0.0.1", "--port", str(port), "--parallel", "2", "--ctx-size", "4096", "--threads", "1"]
    command = ["llama-server", "--model", weights, "--alias", "smol", "--seed", "1", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: server.poll() is not None or is_ready(port))
            assert server.poll() is None, "llama-server ended as it started"
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def is_ready(port):
    with suppress(OSError, HTTPException):
        connection = HTTPConnection("127.0.0.1", port, timeout=5)
        connection.request("GET", "/health")
        with connection.getresponse() as response:
            connection.close()
            return response.status == 200
