"""The real SmolLM2, by itself and behind llama-server."""

import json
from collections import Counter

import pytest
from django.core.management import call_command

from annotation.models import Response
from annotation.questions.model_asks import Ask
from runs.models import Attempt
from runs.prompting.prompts import Prompt
from runs.providers import model_settings, open_provider
from runs.providers.base import Chat, Message
from tests.runs.helpers import finish_runs, worker
from tests.support.install import eventually
from tests.support.studies import COMMENT, EVERY_TYPE, read_csv, write_study

pytestmark = pytest.mark.slow


def send(small_model, chat, samples=1, **settings):
    provider = open_provider(model_settings(f"local:{small_model}", **settings))
    request = provider.build_request(chat)
    return [provider.send(request) for _ in range(samples)]


def quiz(question, options):
    sheet = Prompt("A quiz.", [Ask("q", question, "", options, optional=False)])
    return Chat([Message("user", sheet.text)], sheet.schema, sheet=sheet)


def test_a_celery_worker_runs_it_and_its_answers_reach_the_report(small_model, install):
    questions = [*EVERY_TYPE[:-1], COMMENT | {"optional": False}]
    install.run("study", "create", write_study(install.folder, questions=questions))
    options = ("--limit", 2, "--samples", 2, "--max-tokens", 6, "--label", "smol")
    install.run("run", "office", "--model", f"local:{small_model}", *options)

    with worker(install):
        eventually(
            lambda: not install.count("runs_sample where outcome = ''") or install.count("runs_run where halt != ''")
        )
    install.run("report", "office", "--out", "report")

    assert install.sql("select outcome, error from runs_attempt") == [("answered", "")] * 4
    results = read_csv(install.folder / "report" / "results.csv")
    shares = [row for row in results if (row["metric"], row["question"], row["source"]) == ("share", "wrong", "smol")]
    assert [row["n"] for row in shares] == ["4"] * 5
    assert sum(float(row["estimate"]) for row in shares) == pytest.approx(1)
    assert "4 of 4 samples answered" in (install.folder / "report" / "report.html").read_text()


@pytest.mark.parametrize("temperature", [1, 0.5, 0])
def test_samples_are_independent_draws_from_the_scored_options(small_model, temperature):
    chat = quiz("Which drink is best?", {"tea": "Tea", "coffee": "Coffee", "milk": "Milk"})

    replies = send(small_model, chat, 3000, temperature=temperature)

    drawn = Counter(json.loads(reply.text)["q"] for reply in replies)
    scored = replies[0].details["probabilities"]["q"]
    assert max(scored.values()) < 0.9
    weights = {
        value: (chance / max(scored.values())) ** (1 / (temperature or 1e-6)) for value, chance in scored.items()
    }
    expected = {value: weight / sum(weights.values()) for value, weight in weights.items()}
    assert {value: drawn[value] / 3000 for value in scored} == pytest.approx(expected, abs=0.06)  # 6 standard errors


def test_a_long_label_is_not_held_against_an_option(small_model):
    def chance(label):
        [reply] = send(small_model, quiz("What is the capital of France?", {"right": label, "wrong": "Rome"}))
        return reply.details["probabilities"]["q"]["right"]

    # Scored by the label's own tokens, twenty more of them would cost many orders of magnitude.
    assert (
        chance("Paris, the large old city on the river Seine that is known for its tower and museums")
        > chance("Paris") / 2
    )


def test_more_options_than_letters_are_all_scored(small_model):
    [reply] = send(small_model, quiz("Pick one.", {str(n): str(n) for n in range(30)}))

    scored = reply.details["probabilities"]["q"]

    assert len(set(scored.values())) == 30
    assert sum(scored.values()) == pytest.approx(1)


def test_shared_beginnings_and_batches_give_a_plain_forward_passs_probabilities(small_model, monkeypatch):
    from runs.providers import token_tree
    from runs.providers.language_model import load_model

    monkeypatch.setattr(token_tree, "TREE_TOKENS", 20)
    model = load_model(small_model)
    texts = ["by day is\nA. green\nB. blue", "by day is\nA. green\nB. red", "at night holds\nA. stars\nB. fish"]
    prompts = [model.encode_text(f"A quiz. The sky {text}\nAnswer:") for text in texts]
    model.probabilities([model.encode_text("A quiz. The sea is\nA. wet\nB. dry\nAnswer:")], [["A", "B"]])

    batched = model.probabilities(prompts, [["A", "B"]] * 3)

    assert model.takes_trees
    assert [len(tree.texts) for tree in token_tree.in_trees([*map(tuple, prompts)])] in ([1, 2], [2, 1])
    codes = [model.encode_code(code)[0] for code in "AB"]
    for prompt, chances in zip(prompts, batched, strict=True):
        assert chances == pytest.approx(model.plain_pass(prompt)[codes].softmax(0).tolist(), abs=1e-3)


def test_it_chats_freely_completes_text_and_fills_any_flat_schema(small_model):
    asked = [Message("system", "Be brief."), Message("user", "What is the capital of France?")]
    fields = {"sure": {"type": "boolean"}, "act": {"enum": ["speak", "wait"]}, "text": {"type": "string"}}

    [chat] = send(small_model, Chat(asked, max_tokens=20), temperature=0)
    [start] = send(small_model, Chat([Message("user", "1, 2, 3,")], max_tokens=2, is_completion=True), temperature=0)
    [filled] = send(small_model, Chat(asked, {"type": "object", "properties": fields}, max_tokens=5))

    assert "Paris" in chat.text
    assert (chat.cut_off, chat.model) == (False, small_model)
    assert (start.text, start.cut_off, start.usage.output_tokens) == ("4", True, 2)
    assert [type(value) for value in json.loads(filled.text).values()] == [bool, str, str]


@pytest.mark.django_db(transaction=True)
def test_a_real_llama_server_answers_a_study_by_schema_and_by_completion(study, llama_server):
    arguments = ["run", "office", "--model", "openai:smol", "--base-url", llama_server, "--samples", "1", "--wait"]

    call_command(*arguments, "--limit", "2", "--temperature", "0", "--max-tokens", "80", "--label", "chat")

    assert [set(response.answers) for response in Response.objects.all()] == [{"reaction", "wrong"}] * 2
    for attempt in Attempt.objects.all():
        assert (attempt.outcome, attempt.reported_model) == ("answered", "smol")
        assert attempt.input_tokens > attempt.output_tokens > 0

    call_command(*arguments[:-1], "--limit", "1", "--completion", "--questions", "wrong", "--max-tokens", "3")
    finish_runs()

    last = Attempt.objects.latest("pk")
    assert ("prompt" in last.request, last.outcome in ("answered", "unparsed"), bool(last.reply)) == (True, True, True)
