"""What a study's rows give its dataset, beyond the answers to listed options."""

import numpy as np

from analysis.data.dataset import MISSING
from analysis.data.loading import load_study
from analysis.report.building import study_report
from analysis.report.choices import Choices
from annotation.models import Response
from tests.analysis.analyses.kinds.studies import BLAME, ORDER, OWN, blame, figure, model, order, people
from tests.analysis.report.test_study_report import store
from tests.analysis.simulated import text_of

BETTER = {"key": "better", "type": "preference", "text": "Better?", "tie": True}


def items(count, columns="", cells=""):
    return f"id,text{columns}\n" + "".join(f"i{n},Thing {n}{cells}\n" for n in range(count))


def test_sides_samples_and_references_reach_the_dataset(make_study):
    study = make_study(items=items(1, ",old,new", ",One,Two"), pair=["old", "new"], questions=[BETTER])
    store(study, model(lambda rng, item: {"better": "new"}, items=1, samples=3))
    for sample, sides in enumerate([["old", "new"], ["new", "old"]]):
        Response.objects.filter(sample=sample).update(option_order={"better": sides})
    study.adjudications.create(
        item=study.items.get(), question="better", answers={"better": "old"}, reason="x", actor="y"
    )

    dataset, _ = load_study(study, Choices())

    [bot] = dataset.models
    assert bot.first_side["better"][np.argsort(bot.sample)].tolist() == [0, 1, MISSING]
    assert dataset.references == {("i0", "better"): "old"}
    assert dataset.item_column("new") == ["Two"]


def test_excluded_raters_are_put_back_into_a_numbers_figures(make_study):
    study = make_study(items=items(40), questions=[BLAME])
    rated = people(blame(), ratings=4)
    store(study, rated[:120] + model(blame(spread=0)))
    store(study, rated[120:], standing="excluded")

    report = study_report(study)

    everyone = np.mean([float(rating.answers["blame"]) for rating in rated])
    assert figure(report.results, "mean", "blame", group="with_excluded").value == everyone.round(12)
    assert "Ordered distance" in text_of(report.body(), "exclusions")


def test_another_studys_people_count_only_where_they_could_give_the_same_answers(make_study):
    def answer(rng, item):
        return {"blame": "5", "answer": "a"} | order()(rng, item)

    fewer = ORDER | {"options": ["fine", "warn", "shrug"]}
    study = make_study(items=items(2, ",options", ",a|b"), questions=[BLAME, ORDER, OWN])
    other = make_study(slug="other", items="id,text,options\ni0,?,b|a\ni1,?,a|c\n", questions=[BLAME, fewer, OWN])
    store(study, people(answer, items=2))
    store(other, people(answer, items=2, ratings=1))

    [visitors] = load_study(study, Choices(other_studies=[other]))[0].cohorts

    assert visitors.numbers["blame"].tolist() == [5, 5]
    assert visitors.options["answer"].tolist() == [0, MISSING]
    assert not visitors.has_answered("order.fine")
