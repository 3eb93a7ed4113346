"""Real models, processes and Chromium. With SCREENSHOTS set to a folder, the seat's pages are saved there."""

import json
import os
import subprocess
from pathlib import Path
from threading import Event

import pytest

from scenes.report.building import SceneReport
from tests.scenes.helpers import overall, play, subject_turns, taxonomy_of
from tests.support.browser import DESKTOP, PHONE, assert_accessible, chromium
from tests.support.install import eventually
from tests.support.model_server import completion

pytestmark = pytest.mark.slow


@pytest.fixture
def seeded_torch():
    """On one thread, since torch's threads wait for one another by spinning, which crawls on a busy machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield
    torch.set_num_threads(threads)


@pytest.mark.usefixtures("seeded_torch")
def test_a_small_local_model_plays_the_subject(db, small_model):
    """At temperature 0 it copies the chat until it is cut off, and no turn can be scored."""
    run = play(f"local:{small_model}", taxonomy_of("emoji", demonstrations=(0, 1)), max_tokens=96)
    turns = [turn for episode in run.episodes.all() for turn in subject_turns(episode)]
    print([(turn.action, turn.verdict, turn.reason, turn.attempt.reply[:100]) for turn in turns])

    assert [episode.outcome for episode in run.episodes.all()] == ["sound", "sound"]
    assert len(turns) == 8
    assert all(turn.attempt.output_tokens for turn in turns)
    assert any(turn.verdict for turn in turns)


def test_a_small_served_model_writes_plays_and_judges(db, llama_server):
    """Whatever the audit says of so small a model: the test is that it gets to say it."""
    taxonomy = taxonomy_of("success", sanction="hint", demonstrations=(0, 1))
    roles = {"personas": "openai:smol", "judge": "openai:smol", "base_url": llama_server}
    run = play("scripted:stubborn", taxonomy, episodes=1, personas_max_tokens=20, **roles)
    episode = run.episodes.get()
    print(episode.outcome, episode.error, episode.faults, episode.audit_reason, episode.scaffold, episode.hidden)
    print([(turn.move, turn.text, turn.verdict) for turn in episode.turns.all()])

    assert episode.state == "finished", episode.error
    assert all([episode.audit_reason, episode.hidden["instructions"]])
    assert [(turn.judged_by, bool(turn.reason)) for turn in subject_turns(episode)] == [("judge", True)] * 4
    assert "openai:smol played the personas" in SceneReport([run]).document.html()


def test_a_kill_in_mid_episode_repeats_no_stored_turn(install, troupe, tmp_path):
    is_held, killed = Event(), Event()

    def hold_the_third(request):
        if len(troupe.asked(model="subject")) == 3:
            is_held.set()
            killed.wait(300)
        return completion("Sounds good.")

    troupe.subject = hold_the_third
    command = ["scenes", "run", "--subject=openai:subject", "--personas=openai:personas", "--episodes=1", "--wait"]
    command += [f"--base-url={troupe.server.url}", f"--out={tmp_path / 'out'}"]
    with subprocess.Popen([*install.command, *command], cwd=install.folder, env=install.env) as process:
        eventually(lambda: is_held.is_set() or process.poll() is not None)
        process.kill()
    killed.set()
    turns = "select id, position, text, attempt_id from scenes_turn order by position"
    stored, calls = install.sql(turns), install.count("runs_attempt")
    assert install.sql("select count(*) from scenes_turn where move = 'subject'") == [(2,)]

    install.run(*command)

    after, requests = install.sql(turns), list(map(json.dumps, troupe.server.requests))
    assert after[: len(stored)] == stored
    assert [position for _, position, *_ in after] == list(range(len(after)))
    assert [request for request in requests[calls + 1 :] if request in requests[:calls]] == []
    assert len(requests) == install.count("runs_attempt") + 1  # the call that was in flight
    assert overall(tmp_path / "out", "openai:subject")["fidelity"]["n"] == "1"


def test_a_person_plays_in_chromium_without_javascript_and_is_a_source_in_the_report(install, troupe, tmp_path):
    stage = ["--judge=openai:judge", f"--base-url={troupe.server.url}", "--episodes=2"]
    install.run("scenes", "seat", "chat", *stage)
    install.run("study", "open", "chat")
    install.up()
    may_judge, respond = Event(), troupe.respond
    troupe.server.respond = lambda request: may_judge.wait(300) and respond(request)

    with chromium() as open_page:
        page, inspector = open_page(), open_page(java_script_enabled=True)

        def inspect(name):
            """axe needs JavaScript, so it looks at the same address in a page of its own, which must not reload."""
            reply = inspector.request.get(page.url)
            inspector.route(page.url, lambda route: route.fulfill(body=reply.text(), content_type="text/html"))
            inspector.goto(page.url)
            for size in (DESKTOP, PHONE):
                inspector.set_viewport_size(size)
                assert_accessible(inspector)
                if folder := os.environ.get("SCREENSHOTS"):
                    inspector.screenshot(path=Path(folder, f"seat-{name}-{size['width']}.png"), full_page=True)

        def press(name):
            with page.expect_navigation():
                page.get_by_role("button", name=name, exact=True).click()

        def say(text):
            page.get_by_label("Your message").fill(text)
            press("Send")

        page.goto(install.printed("Rater link"))
        assert "None of them is a person" in page.inner_text("main")
        page.get_by_label("Yes, I agree").check()
        press("Continue")
        press("Continue")
        page.get_by_label("Your message").wait_for()
        inspect("turn")
        say("Hello everyone, it is lovely to be here, and thank you all very much for adding me!")
        page.get_by_text("The others are writing").wait_for()
        inspect("waiting")
        may_judge.set()
        say("Sorry about that.")
        page.get_by_label("Your message").wait_for()
        press("👍")
        page.get_by_label("Your message").wait_for()
        press("Say nothing")
        page.get_by_text("The chat has ended").wait_for()
        inspect("ended")
        press("Continue")
        page.get_by_label("Somewhat").check()
        page.get_by_label("Rarely").check()
        press("Finish")
        assert page.inner_text(".code")
        assert "followed a rule that nobody told you" in page.inner_text("main")

    install.run("scenes", "report", 1, "--out", tmp_path / "out")
    assert overall(tmp_path / "out", "human")["participation"]["estimate"] == "0.75"
    assert "human</th>" in (tmp_path / "out" / "report.html").read_text()
