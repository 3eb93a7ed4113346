"""A study that uses every kind of question and item gives the same results after an export or an archive."""

from itertools import count

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from analysis.report.building import study_report
from annotation.archives import archive_study, read_archive, restore_study
from annotation.exports.tables import write_export
from annotation.imports.importing import import_ratings
from annotation.items.images.storing import image_of
from annotation.questions.simulator import Simulator
from surveys.simulation import simulate_model, simulate_raters
from tests.support.every_kind import QUESTIONS, make_every_kind
from tests.support.studies import exported, read_csv
from tests.support.tables import FORMATS, stored

seeds = st.integers(0, 2**32)


def seeded(examples):
    options = {"suppress_health_check": list(HealthCheck), "phases": [Phase.generate]}
    return settings(max_examples=examples, derandomize=True, deadline=None, **options)


@pytest.fixture
def new_study(make_study, tmp_path):
    """With a seed, it has raters and a model, and some of their answers are left blank."""
    numbers = count()
    optional = [question | {"optional": True} for question in QUESTIONS]

    def make(seed=None, ratings=2):
        keys = {"questions": optional, "ratings_per_item": ratings, "splits": {"raters": ["trust"]}}
        study = make_every_kind(make_study, tmp_path, slug=f"s{next(numbers)}", is_simulation=True, **keys)
        if seed is not None:
            simulator = Simulator({}, seed)
            simulate_raters(study, simulator)
            simulate_model(study, simulator, "bot", samples=2)
            leave_some_blank(study, simulator.rng)
        return study

    return make


def leave_some_blank(study, rng):
    looked_at = {condition.key for question in study.instrument.questions for condition in question.show_if}
    questions = [question for question in study.instrument.questions if question.key not in looked_at]
    for respondent in study.respondents.order_by("label"):
        response, question = respondent.responses.order_by("pk").first(), rng.choice(questions)
        if question.is_shown(response.answers):
            response.answers |= {variable.key: None for variable in question.variables}
            response.save()


def reimported(study, copy, path, layout="ratings"):
    write_export(study, layout, path, actor="test")
    import_ratings(copy, path, actor="test")
    return copy


def restored(study, path):
    archive_study(study, path, actor="test")
    return restore_study(read_archive(path), actor="test", slug=f"{study}-copy")


def answers_given(study):
    """A file has no row for a question that was left blank."""
    return [(*key, {name: value for name, value in answers.items() if value}) for *key, answers in stored(study)]


def shares_given(study):
    return [row for row in exported(study, "baseline") if row["n"] != "0"]


def apart_from_the_scale(results):
    return [row for row in results if "trust" not in row["question"] + row["group"]]


def demographics(study):
    return dict(study.respondents.values_list("label", "demographics"))


@pytest.mark.parametrize("format", ["csv", *(pytest.param(name, marks=pytest.mark.slow) for name in FORMATS[1:])])
@seeded(2)
@given(seed=seeds)
def test_export_then_import_gives_the_same_answers_sides_and_demographics(new_study, tmp_path, format, seed):
    study = new_study(seed)
    for layout in ("ratings", "wide"):
        copy = reimported(study, new_study(), tmp_path / f"out.{format}", layout)

        assert answers_given(copy) == answers_given(study)
        if layout == "wide":  # the other has no columns for them
            assert demographics(copy) == demographics(study)
        for table in {layout, "ratings"}:
            assert exported(copy, table) == exported(study, table)
        assert shares_given(copy) == shares_given(study)


@seeded(2)
@given(seed=seeds)
def test_archive_then_restore_gives_the_same_study_with_its_images(new_study, tmp_path, seed):
    study = new_study(seed)

    copy = restored(study, tmp_path / "archive.zip")

    assert stored(copy) == stored(study)
    for table in ("ratings", "wide", "baseline", "items", "participants", "codebook"):
        assert exported(copy, table) == exported(study, table)
    for item in study.items.all():
        assert image_of(copy, copy.items.get(key=item.key)) == image_of(study, item)


@pytest.mark.slow
@seeded(2)
@given(seed=seeds)
def test_the_results_are_the_same_after_either_round_trip(new_study, tmp_path, seed):
    def results(study):
        (tmp_path / study.slug).mkdir()
        study_report(study).write(tmp_path / study.slug)
        return read_csv(tmp_path / study.slug / "results.csv")

    study = new_study(seed, ratings=6)
    first = results(study)

    assert results(reimported(study, new_study(), tmp_path / "out.csv", "wide")) == first
    without_demographics = results(reimported(study, new_study(), tmp_path / "out.csv"))
    assert apart_from_the_scale(without_demographics) == apart_from_the_scale(first)
    assert results(restored(study, tmp_path / "archive.zip")) == first
    assert {row["question"] for row in first} >= {"better", "blame", "order.fine", "answer", "fair.asker", "how"}
