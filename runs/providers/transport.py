"""How a call travels: on an event loop, so that it can be ended at any point, and with a bound on the reply."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import Future
from functools import cache
from threading import Lock, Thread
from typing import Any, TypeVar

import httpx2

from annotation import limits
from runs.providers.base import CONNECT_TIMEOUT

T = TypeVar("T")

STARTING_THE_LOOP = Lock()


class BrokenOffError(Exception):
    """The reply began, and could not be read to its end."""


class BoundedClient(httpx2.AsyncClient):
    """Stops reading a reply just past the limit, whatever its status. Left alone, an SDK reads an error whole."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # Only connecting has a limit here. `start_call` sets the deadline of the whole call.
        request.extensions["timeout"] = httpx2.Timeout(None, connect=CONNECT_TIMEOUT).as_dict()
        options["stream"] = True
        response = await super().send(request, **options)
        try:
            body = await read_unpacked(response)
        except httpx2.HTTPError as error:
            raise BrokenOffError(str(error) or type(error).__name__) from None
        finally:
            await response.aclose()
        if not response.is_success:
            body = body.decode(errors="replace").encode()  # Google's SDK fails on an error that is not UTF-8
        headers = response.headers.copy()
        headers.pop("content-encoding", None)
        return httpx2.Response(response.status_code, headers=headers, content=body, request=request)


async def read_unpacked(response: httpx2.Response) -> bytes:
    """Reads a body with a bound on both its sizes: little can unpack to much, and much to nothing."""
    packed = await read_bounded(response.aiter_raw())
    if len(packed) > limits.REPLY_BYTES or "content-encoding" not in response.headers:
        return packed
    whole = httpx2.Response(response.status_code, headers=response.headers, stream=httpx2.ByteStream(packed))
    return await read_bounded(whole.aiter_bytes())


async def read_bounded(chunks: AsyncIterator[bytes]) -> bytes:
    """Reads up to one byte past the limit."""
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > limits.REPLY_BYTES:
            break
    return bytes(body[: limits.REPLY_BYTES + 1])


def start_call(call: Coroutine[Any, Any, T], timeout: float) -> Future[T]:
    """Runs a call for at most so many seconds. That deadline, or cancelling the future, closes its connection."""
    with STARTING_THE_LOOP:
        loop = event_loop()
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(call, timeout), loop)


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="model calls", daemon=True).start()
    return loop
