"""A gold item among numbers, own options and questions that may be hidden."""

from types import SimpleNamespace

import pytest

from annotation.errors import FaultyFileError
from annotation.files.study_file.reading import read_study
from annotation.models import Item
from annotation.questions.instrument import Instrument
from annotation.spec.check_evidence import SentPage
from annotation.studies.texts import translated
from tests.support.every_kind import ANSWER, BLAME, HOW, REACTION
from tests.support.studies import write_study


def spec_with(folder, expect, **more):
    gold = {"key": "known", "type": "gold", "text": "Plain.", "columns": {"options": "yes|no"}, "expect": expect}
    keys = {"questions": [BLAME, ANSWER, REACTION, HOW], "checks": [gold | more], "languages": ["en", "de"]}
    return read_study(write_study(folder, items="id,text,options\n1,One,a|b\n", **keys)).spec


@pytest.mark.parametrize(("blame", "passed"), [("0", True), ("80", True), ("100", True), ("79", False), (None, False)])
def test_a_number_passes_within_a_range(tmp_path, blame, passed):
    [gold] = spec_with(tmp_path, {"blame": ["80..100", "0"], "answer": "yes"}).checks
    answers = {"blame": blame, "answer": "yes", "reaction": "nothing"}

    evidence = gold.evidence_from_page(SentPage(answers, [*answers, "how"], ["known"], []), None)

    assert evidence == answers
    assert gold.examine(SimpleNamespace(evidence={"known": evidence})).passed is passed


@pytest.mark.parametrize(
    ("expect", "more", "cause"),
    [
        ({"blame": "90..110"}, {}, "'110' is not a whole number from 0 to 100"),
        ({"blame": "60..40"}, {}, "lower end first"),
        ({"blame": "0..100"}, {}, "nobody could fail"),
        ({"blame": "50.0"}, {}, "write '50.0' as 50"),
        ({"answer": "a"}, {}, r"not one of the options \(yes, no\)"),
        ({"answer": "yes"}, {"columns": {"options": "yes"}}, "at least two options"),
        ({"answer": "yes"}, {"columns": {}}, "needs 'options'"),
        ({"answer": "yes"}, {"columns": {"options": "yes|no", "options.de": "a|b|c"}}, "the original lists 2"),
        ({"how": "1"}, {}, "a rater could fail it unasked"),
    ],
)
def test_an_expectation_that_cannot_work_is_a_fault(tmp_path, expect, more, cause):
    with pytest.raises(FaultyFileError, match=cause):
        spec_with(tmp_path, expect, **more)


def test_its_own_options_are_stored_in_the_first_language(tmp_path):
    expect = {"answer": "yes", "reaction": "confront", "how": "1"}
    german = translated(spec_with(tmp_path, expect, columns={"options": "yes|no", "options.de": "ja|nein"}), "de")
    item = Item(columns=german.checks[0].extra_item.columns).in_language("de")

    [ask] = Instrument(german.questions).questions[1].asks(item.piped_values)

    assert ask.options == {"yes": "ja", "no": "nein"}
