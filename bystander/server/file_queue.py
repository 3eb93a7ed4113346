"""The embedded broker: kombu's own, but safe for a worker that looks while another process writes."""

from pathlib import Path
from queue import Empty
from time import time_ns
from typing import Any
from uuid import uuid4

from kombu.exceptions import ChannelError
from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Nothing here is broadcast, so bindings stay in memory, and not in one more file that can be read half written.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        """A message gets the name that workers look for only once it is whole."""
        draft = Path(self.data_folder_out, f"{time_ns()}_{uuid4()}.draft")
        try:
            draft.write_text(dumps(payload), encoding="utf-8")  # type: ignore[no-untyped-call]
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        except OSError as error:
            raise ChannelError(f"Cannot add a message to {draft.parent}: {error.strerror}.") from error

    def _get(self, queue: str, timeout: Any = None) -> Any:
        try:
            return super()._get(queue)  # type: ignore[no-untyped-call]
        except ValueError:  # cut short by a power failure; the work is found again from its rows
            raise Empty from None


class Transport(filesystem.Transport):
    Channel = Channel
