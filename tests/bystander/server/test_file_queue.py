from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty

import pytest
from celery import current_app


@pytest.fixture
def connect(tmp_path):
    folders = dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path))
    return lambda: current_app.connection_for_write(transport_options=folders)


def test_a_worker_that_looks_while_messages_are_written_gets_each_whole(connect):
    def send():
        with connect() as connection, connection.SimpleQueue("bell") as queue:
            for number in range(300):
                queue.put(number)

    received = []
    with ThreadPoolExecutor() as pool, connect() as connection, connection.SimpleQueue("bell") as queue:
        sending = pool.submit(send)
        while not sending.done() or queue.qsize():
            with suppress(Empty):
                received.append(queue.get_nowait().payload)
        sending.result()

    assert sorted(received) == list(range(300))


def test_an_empty_message_file_is_dropped_and_kills_no_worker(connect, tmp_path):
    (tmp_path / f"0_{tmp_path.parent.name}.bell.msg").touch()

    with connect() as connection, connection.SimpleQueue("bell") as queue:
        queue.put("ring")
        with pytest.raises(Empty):
            queue.get_nowait()
        assert queue.get_nowait().payload == "ring"
