import os
from concurrent.futures.process import BrokenProcessPool

import pytest

from analysis.data.loading import load_study
from analysis.report.choices import Choices
from analysis.results import computing
from analysis.results.parallel import share_out, started_early
from annotation.imports.importing import store_ratings
from annotation.questions.simulator import Simulator
from annotation.respondents.ratings import Rating
from tests.support.every_kind import make_every_kind


def test_the_analyses_that_are_sent_away_stand_together():
    first = computing.ANALYSES.index(computing.SENT_AWAY[0])

    assert computing.ANALYSES[first : first + len(computing.SENT_AWAY)] == computing.SENT_AWAY


@pytest.mark.slow
def test_a_dataset_of_every_kind_gives_the_same_figures_when_it_is_sent_away(make_study, tmp_path, monkeypatch):
    monkeypatch.setattr(computing, "WORTH_A_PROCESS", 0)
    monkeypatch.setattr(computing, "is_worth_sending", lambda dataset: True)
    study, simulator = make_every_kind(make_study, tmp_path), Simulator({}, seed=1)
    respondents = [("ann", "human"), ("bo", "human"), ("bot", "model")]
    store_ratings(
        study,
        [
            Rating(name, kind, item.key, item.scenario, 0, simulator.answer(study.instrument, item))
            for name, kind in respondents
            for item in study.items.all()
        ],
    )
    study.respondents.update(standing="included")
    dataset, _ = load_study(study, Choices())

    shared = computing.compute_results(dataset, uses_second_core=True)

    assert list(shared.items()) == list(computing.compute_results(dataset).items())


@pytest.mark.slow
def test_a_process_that_was_started_early_and_died_loses_no_task():
    with started_early() as pool:
        with pytest.raises(BrokenProcessPool):
            pool.submit(os._exit, 1).result()

        assert sorted(share_out([int, str], [list], int, may_spawn=True)) == [(0, 0), (1, ""), (2, [])]
