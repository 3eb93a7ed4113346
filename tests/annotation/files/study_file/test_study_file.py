import pytest
from django.core.management import call_command
from django.db import connection

from annotation.db import batches
from annotation.errors import BystanderError, FaultyFileError
from annotation.files.study_file.reading import bundled_studies, read_questionnaire, read_study
from annotation.models import Item, Study
from annotation.questions.instrument import Instrument
from tests.support.raters import Rater
from tests.support.studies import ITEMS, REACTION, WRONG, write_study

HEAD = "slug: office\nitems: items.csv\n"
QUESTIONS = "questions:\n  - {key: a, type: choice, text: A, options: [x, y]}\n"


def write(folder, text, items=ITEMS):
    (folder / "items.csv").write_text(items)
    (folder / "study.yaml").write_text(text)
    return folder / "study.yaml"


def faults_of(path):
    with pytest.raises(FaultyFileError) as caught:
        read_study(path)
    return [(fault.file.rpartition("/")[2], fault.line, fault.message) for fault in caught.value.faults]


def test_every_fault_is_listed_with_its_line_and_nothing_is_stored(db, tmp_path):
    text = """\
slug: my study
items: items.csv
items_per_ratr: 3
ratings_per_item: many
questions:
  - {key: a, type: slider, text: A, options: [1, 2]}
  - key: b
    type: choice
    text: "What would {actr} do?"
    options: [x, x]
  - {key: c, type: scale, text: C, options: [1, 2]}
  - {key: c, type: scale, text: C}
checks:
  - {key: look, type: instructed, text: Pick x, options: [x, y], expect: z}
measures:
  - {key: m, of: [c, d], any_of: [9]}
headline: {measures: [n]}
instructions: "About {actor}"
"""
    path = write(tmp_path, text, items="id,text,actor\n1,One,Al\n1,Again,Al\n2,,Al\n")

    with pytest.raises(FaultyFileError):
        call_command("study", "create", str(path))

    assert (Study.objects.count(), Item.objects.count()) == (0, 0)
    assert [(file, line, message.partition(":")[0]) for file, line, message in faults_of(path)] == [
        ("items.csv", 3, "The id '1' is already used on line 2."),
        ("items.csv", 4, "The column 'text' is empty."),
        ("study.yaml", 1, "slug"),
        ("study.yaml", 3, "items_per_ratr"),
        ("study.yaml", 4, "ratings_per_item"),
        ("study.yaml", 6, "questions.a.type"),
        ("study.yaml", 9, "questions.b.text"),
        ("study.yaml", 10, "questions.b.options"),
        ("study.yaml", 12, "questions.c.key"),
        ("study.yaml", 12, "questions.c.options"),
        ("study.yaml", 14, "checks.look.expect"),
        ("study.yaml", 16, "measures.m.any_of"),
        ("study.yaml", 16, "measures.m.of"),
        ("study.yaml", 17, "headline.measures.#1"),
        ("study.yaml", 18, "instructions"),
    ]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "key: value"),
        ("slug: a\nquestions: [\n", 3, "not valid YAML"),
        (HEAD, 1, "questions: is required"),
        (HEAD + "slug: again\n" + QUESTIONS, 3, "'slug' is given twice"),
        (HEAD + "titel: T\n" + QUESTIONS, 3, "Did you mean 'title'?"),
        (HEAD + "minutes_to_finish: 0\n" + QUESTIONS, 3, "greater than 0"),
        (HEAD + "recruitment: {source: mturk}\n" + QUESTIONS, 3, "'prolific'"),
        (HEAD + "completion: {url: 'javascript:x'}\n" + QUESTIONS, 3, "https://"),
        (HEAD + "completion: {url: 'https://example.org/{survey}'}\n" + QUESTIONS, 3, "{survey} would stay unfilled"),
        (HEAD + "title: About {actor}\n" + QUESTIONS, 3, "{actor} would stay unfilled"),
        (HEAD + QUESTIONS.replace("A,", "'{2nd}',"), 4, "{2nd} would stay unfilled"),
        (HEAD + QUESTIONS.replace("x,", "'Tell {actor}',"), 4, "Put that in a label"),
        (HEAD + 'title: "\\U0011F600"\n' + QUESTIONS, None, "names no character"),
        (HEAD + '"\\ud83d": x\n' + QUESTIONS, 3, "not a known key"),
        (HEAD + "extends: nothing\n", 3, "not a bundled study"),
        (HEAD + "title: &a [*a]\n", None, "refers to itself"),
        ("slug: a\nitems: absent.csv\n" + QUESTIONS, 2, "there is no file"),
        (HEAD + "questions:\n  - key: a\n    type: text\n    text: {actor}\n", 6, "Put quotes"),
        (HEAD + "questions:\n  - {key: a, type: pick_and_rate, text: A, options: [x, y], levels: [0, 1]}", 4, "0"),
        (HEAD + "#" * 1_000_000, None, "limit of 1 MB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_names_its_line_and_cause(tmp_path, text, line, cause):
    [(_, found_line, message)] = faults_of(write(tmp_path, text))

    assert found_line == line
    assert cause in message


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("recruitment: {minutes: 5}\n" + QUESTIONS, "is not a known key here."),
        ("completion: {codes: A}\n" + QUESTIONS, "Did you mean 'code'?"),
        ("extend: normreact\n" + QUESTIONS, "Did you mean 'extends'?"),
        ("questions: [{key: a, type: text, text: A, title: B}]", "is not a known key here."),
        ("questions: [{key: a, type: text, text: A, lable: B}]", "Did you mean 'label'?"),
        ("questions: [{key: a, type: text, text: A, for_each: {tie: [{value: b, txt: B}]}}]", "Did you mean 'text'?"),
        ("rewards: 2\n" + QUESTIONS, "is not a known key here."),
    ],
)
def test_only_a_key_that_fits_the_place_is_suggested(tmp_path, text, ending):
    [(_, _, message)] = faults_of(write(tmp_path, HEAD + text))

    assert message.endswith(ending)


def test_an_option_is_the_text_that_was_typed(tmp_path):
    text = HEAD + "questions:\n  - {key: a, type: choice, text: A, options: [Yes, No, on, 1.0, 010, null, 1:30]}"

    instrument = Instrument(read_study(write(tmp_path, text)).spec.questions)

    assert instrument.variables["a"].values == ("Yes", "No", "on", "1.0", "010", "null", "1:30")


def test_an_empty_cell_of_a_piped_column_is_a_fault(tmp_path):
    [(file, line, message)] = faults_of(write_study(tmp_path, items="id,text,actor\n1,One,Al\n2,Two,\n"))

    assert (file, line) == ("items.csv", 3)
    assert "{actor} unfilled" in message


def test_items_whose_scenario_is_na_are_not_twins(tmp_path):
    path = write_study(tmp_path, items="id,text,actor,scenario\n1,One,Al,NA\n2,Two,Al,s1\n")

    assert [item.scenario for item in read_study(path).items] == ["", "s1"]


def test_a_pick_cannot_take_the_key_of_another_question(tmp_path):
    questions = [{"key": "a", "type": "multi", "text": "A", "options": ["x", "y"]}, WRONG | {"key": "a.x"}]

    [(_, _, message)] = faults_of(write_study(tmp_path, questions=questions))

    assert "'a.x' is already in use" in message


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ({"questions": [WRONG | {"for_each": {"n": list(range(501))}}]}, "501 variables, over the limit of 500"),
        ({"items": f"id,text,actor\n1,{'x' * 100_001},Al\n"}, "limit of 100,000 characters"),
    ],
    ids=["variables", "item text"],
)
def test_a_limit_names_itself(tmp_path, keys, limit):
    [(_, _, message)] = faults_of(write_study(tmp_path, **keys))

    assert limit in message


def test_extends_takes_every_key_and_a_given_one_replaces_it_whole(tmp_path):
    base = read_study(bundled_studies()["normreact"])

    file = read_study(write(tmp_path, "extends: normreact\nslug: mine\nchecks: []\n"))

    assert base.spec.checks
    assert file.spec == base.spec.model_copy(update={"slug": "mine", "checks": []})
    assert file.items == base.items


def test_extends_drops_what_described_the_replaced_items_and_questions(tmp_path):
    spec = read_study(write_study(tmp_path, extends="normreact")).spec

    assert (spec.items_note, spec.measures, spec.headline.measures) == ("", [], [])
    assert [check.key for check in spec.checks] == ["attention", "speed"]


def test_a_questions_file_may_hold_anything_else(tmp_path):
    path = write_study(tmp_path, whatever={"x": 1}, slug="not a slug")

    assert [question.key for question in read_questionnaire(path).questions] == ["reaction", "wrong"]


def test_each_study_without_a_code_gets_its_own(make_study):
    codes = {make_study(slug=slug, completion={}).spec.completion.code for slug in "ab"}

    assert [len(code) for code in codes] == [8, 8]


def test_a_study_can_be_replaced_only_on_request_and_until_someone_enters(study, tmp_path):
    path = str(write_study(tmp_path, questions=[REACTION]))
    with pytest.raises(BystanderError, match="--replace"):
        call_command("study", "create", path)

    call_command("study", "create", path, "--replace")
    call_command("study", "open", "office")
    Rater(study).go_on()

    with pytest.raises(BystanderError, match="has respondents"):
        call_command("study", "create", str(write_study(tmp_path)), "--replace")
    assert list(Study.objects.get().instrument.variables) == ["reaction"]
    assert Item.objects.count() == 12


def test_an_emoji_escaped_by_a_json_writer_is_read_whole(tmp_path):
    assert read_study(write(tmp_path, HEAD + 'title: "\\ud83d\\ude00"\n' + QUESTIONS)).spec.title == "😀"


@pytest.mark.django_db(transaction=True)
def test_a_large_study_is_written_out_of_sight_with_the_lock_free_between_batches(make_study, monkeypatch):
    seen = []
    monkeypatch.setattr(batches, "BATCH_SIZE", 5)
    write_items = Item.objects.bulk_create

    def look_then_write(items):
        seen.append((connection.in_atomic_block, Study.objects.count()))
        write_items(items)

    monkeypatch.setattr(Item.objects, "bulk_create", look_then_write)

    assert make_study().items.count() == 12
    assert seen == [(False, 0)] * 3


@pytest.mark.parametrize(
    ("question", "items"),
    [
        ({"text": "x" * 20_000, "for_each": {"tie": list(range(400))}}, ITEMS),
        ({"text": "{tie}" * 2_000, "for_each": {"tie": [{"value": "a", "text": "x" * 5_000}]}}, ITEMS),
        ({"options": list(range(400)), "for_each": {"tie": list(range(400))}}, ITEMS),
        ({"text": "{actor}" * 2_000}, ITEMS + f"long,Long.,,{'x' * 5_000}\n"),
    ],
    ids=["turns", "loop text", "options", "column"],
)
def test_questions_that_would_unfold_past_a_page_are_refused(tmp_path, question, items):
    path = write_study(tmp_path, items=items, questions=[WRONG | question])

    with pytest.raises(FaultyFileError, match="limit of 5,000,000 characters"):
        read_study(path)


def test_measures_past_their_limit_are_refused(tmp_path):
    measures = [{"key": f"m{n}", "of": ["wrong"], "any_of": [1]} for n in range(1_001)]

    with pytest.raises(FaultyFileError, match="limit of 1,000"):
        read_study(write_study(tmp_path, measures=measures))


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("questions:\n- key: a\n  type: text\n  text: A\nhint: B\n", "indent this line"),
        ("questions:\n  - key: a\n    type: text\n    text: A\n    key: b\n", "put '- ' before it"),
        ("questions:\n  key: a\n", "each start with '- '"),
        (QUESTIONS.replace("y]", "Other: say what]"), "put quotes around this text"),
    ],
)
def test_valid_yaml_of_the_wrong_shape_gets_its_mend(tmp_path, lines, advice):
    assert any(advice in message for _, _, message in faults_of(write(tmp_path, HEAD + lines)))
