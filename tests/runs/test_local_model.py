"""The real SmolLM2."""

import json
from collections import Counter

import pytest

from runs.prompts import Ask, Prompt
from runs.providers import model_settings, open_provider
from tests.support.install import eventually
from tests.support.studies import COMMENT, EVERY_TYPE, read_csv, write_study


def ask(small_model, question, options, samples=1):
    provider = open_provider(model_settings(f"local:{small_model}"))
    request = provider.build_request(Prompt("A quiz.", [Ask("q", question, "", options, optional=False)]))
    return [provider.send(request) for _ in range(samples)]


def test_a_celery_worker_runs_it_and_its_answers_reach_the_report(small_model, install):
    questions = [*EVERY_TYPE[:-1], COMMENT | {"optional": False}]
    install.run("study", "create", write_study(install.folder, questions=questions))
    install.up()

    install.run("run", "office", "--model", f"local:{small_model}", "--limit", 2, "--samples", 2, "--label", "smol")
    eventually(lambda: not install.count("runs_sample where outcome = ''") or "has stopped" in install.log)
    install.run("report", "office", "--out", "report")

    assert install.sql("select outcome from runs_attempt") == [("answered",)] * 4, install.log
    results = read_csv(install.folder / "report" / "results.csv")
    shares = [row for row in results if (row["metric"], row["question"], row["source"]) == ("share", "wrong", "smol")]
    assert [row["n"] for row in shares] == ["4"] * 5
    assert sum(float(row["estimate"]) for row in shares) == pytest.approx(1)
    assert "4 of 4 samples answered" in (install.folder / "report" / "report.html").read_text()


def test_samples_are_independent_draws_from_the_scored_options(small_model):
    replies = ask(small_model, "Which drink is best?", {"tea": "Tea", "coffee": "Coffee", "milk": "Milk"}, 3000)

    drawn = Counter(json.loads(reply.text)["q"] for reply in replies)
    scored = replies[0].details["probabilities"]["q"]

    assert max(scored.values()) < 0.9
    assert {value: drawn[value] / 3000 for value in scored} == pytest.approx(scored, abs=0.06)  # over 6 standard errors


def test_more_options_than_letters_are_all_scored(small_model):
    [reply] = ask(small_model, "Pick one.", {str(n): str(n) for n in range(30)})

    scored = reply.details["probabilities"]["q"]

    assert len(set(scored.values())) == 30
    assert sum(scored.values()) == pytest.approx(1)


def test_reusing_the_last_prompts_beginning_gives_a_plain_forward_passs_probabilities(small_model):
    import torch

    from runs.providers.language_model import load_model

    model, message = load_model(small_model), "The sky on a clear day is\nA. green\nB. blue"
    model.probabilities("The sky at night is full of\nA. fish\nB. stars\nC. bread", ["A", "B", "C"])

    reused = model.probabilities(message, ["A", "B"])

    with torch.inference_mode():
        logits = model._model(torch.tensor([model._encode(message)], device=model._model.device)).logits[0, -1]
    codes = [model._tokenizer.encode(code)[0] for code in (" A", " B")]
    assert reused == pytest.approx(logits[codes].float().softmax(0).tolist(), abs=1e-3)
