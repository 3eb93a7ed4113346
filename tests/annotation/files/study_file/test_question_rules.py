"""Faults in display logic, in the newer types of question, and in the columns and scales that a study file names."""

from unicodedata import normalize

import pytest

from annotation.errors import BystanderError, FaultyFileError
from annotation.files.study_file.items_for_ratings import read_items_for
from annotation.files.study_file.reading import read_questionnaire, read_study
from annotation.files.study_file.translation_sheet import read_sheet, sheet_rows
from annotation.studies.amendments import amendment_of_settings
from tests.annotation.files.study_file.test_study_file import HEAD, QUESTIONS, faults_of, write
from tests.support.every_kind import ANSWER, make_every_kind
from tests.support.install import SHARED
from tests.support.tables import csv_text

ITEMS = "id,text,harm,options,x,y\n1,One,means,a|b,p,q\n2,Two,side,c|d|Refused,r,s\n"
OWN = "{key: o, type: scale, text: O, options_from: options}"
SCALE = "type: scale, text: S, options: [1, 2, 3]"


def listed(*entries, under="questions"):
    return f"{under}:\n" + "".join(f"  - {entry}\n" for entry in entries)


def choice(key, more=""):
    return f"{{key: {key}, type: choice, text: T, options: [x, y], {more}}}"


def only_fault(tmp_path, text, items=ITEMS):
    [(_, line, message)] = faults_of(write(tmp_path, HEAD + text, items))
    return line, message


@pytest.mark.parametrize(
    ("entries", "line", "cause"),
    [
        ([choice("first"), choice("b", "show_if: {frist: x}")], 5, "no question 'frist'. Did you mean 'first'?"),
        ([choice("a"), choice("b", "show_if: {a: [z]}")], 5, "'z' is not one of the options of 'a' (x, y)"),
        ([choice("a"), choice("b", "show_if: {a: []}")], 5, "needs at least 1 entry"),
        ([choice("a", "show_if: {a: x}")], 4, "makes a circle"),
        ([choice("a", "show_if: {b: x}"), choice("b")], 4, "'b' comes after 'a'"),
        (["{key: a, type: text, text: A}", choice("b", "show_if: {a: x}")], 5, "a text question, which has no options"),
        ([choice("a", "for_each: {t: [u, v]}"), choice("b", "show_if: {a: x}")], 5, "such as 'a.u'"),
        ([choice("a", "for_each: {t: [u]}"), choice("b", "for_each: {t: [u, v]}, show_if: {a: x}")], 5, "no turn 'v'"),
        (["{key: a, type: multi, text: A, options: [x, y]}", choice("b", "show_if: {a.x: 1}")], 5, "{a: [x]}"),
        ([OWN, choice("b", "show_if: {o: Refusd}")], 5, "no item lists 'Refusd' in its column 'options'. Did you"),
        (["{key: a, type: preference, text: A}"], 4, "'pair: [reply_a, reply_b]'"),
        (["{key: a, type: number, text: A, min: 0}"], 4, "max: is required"),
        (["{key: a, type: number, text: A, min: 5, max: 5}"], 4, "greater than its 'min'"),
        (["{key: a, type: number, text: A, min: 0, max: 1}"], 4, "only two values from 0 to 1 in steps of 1"),
        (["{key: a, type: number, text: A, min: 0, max: 10, step: 3}"], 4, "a 'step' that divides the range"),
        (["{key: a, type: number, text: A, min: 0, max: 10, step: 1e-300}"], 4, "too fine"),
        ([f"{{key: a, type: ranking, text: A, options: {list(range(51))}}}"], 4, "at most 50 entries"),
        (["{key: a, type: choice, text: A}"], 4, "options: is required"),
        ([choice("a", "options_from: options")], 4, "cannot stand beside 'options_from'"),
        ([OWN.replace("options}", "optoins}")], 4, "no column 'optoins'. Did you mean 'options'?"),
        ([OWN.replace("}", ", off_scale: [dk]}")], 4, "no item lists 'dk'"),
        ([choice("a", "show_as: grid")], 4, "needs a 'for_each'"),
        ([choice("a", 'show_as: grid, for_each: {t: [u]}, hint: "{t}"')], 4, "only its text can hold {t}"),
    ],
)
def test_a_questions_fault_names_its_line_and_its_cause(tmp_path, entries, line, cause):
    found_line, message = only_fault(tmp_path, listed(*entries))

    assert found_line == line
    assert cause in message


def test_a_circle_is_named_on_the_line_of_each_of_its_questions(tmp_path):
    entries = [choice(key, f"show_if: {{{other}: x}}") for key, other in ("ac", "ba", "cb")]

    faults = faults_of(write(tmp_path, HEAD + listed(*entries)))

    assert [line for _, line, _ in faults] == [4, 5, 6]
    assert all("a waits for c" in message and "b waits for a" in message for _, _, message in faults)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("factors: {hram: [side, means]}", "no column 'hram'. Did you mean 'harm'?"),
        ("factors: {harm: [side, side]}", "lists 'side' more than once"),
        ("factors: {text: [One, Two]}", "has a use of its own"),
        ("between: [harm]", "'harm' is not listed under 'factors'"),
        ("pair: [x]", "must name two columns"),
        ("pair: [x, X]", "lists 'x' more than once"),
        ("pair: [x, tie]", "cannot name a column 'tie'"),
        (f"demographics: [{OWN}]", "a demographic has no item"),
        (f"demographics: [{choice('d', 'show_if: {a: x}')}]", "'a' is among the questions"),
    ],
)
def test_a_fault_in_what_the_study_says_of_its_items(tmp_path, text, cause):
    line, message = only_fault(tmp_path, f"{text}\n{QUESTIONS}")

    assert line == 3
    assert cause in message


def test_a_screener_cannot_wait_for_a_later_page_but_a_later_page_can_wait_for_it(tmp_path):
    def study(screener):
        demographics = listed(choice("d"), choice("e", "show_if: {d: x}"), under="demographics")
        return f"{QUESTIONS}{demographics}checks: [{{key: s, type: screener, question: {screener}, allow: x}}]"

    assert "'e' is a screener, which is asked before 'd' is" in only_fault(tmp_path, study("e"))[1]
    assert read_study(write(tmp_path, HEAD + study("d"))).spec.demographics[1].show_if == {"d": ["x"]}


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        ("key: t, of: [p, qq]", "no demographic question 'qq'"),
        ("key: t, of: [p, c]", "Only scales and numbers can be scored"),
        ("key: t, of: [p, n]", "'p' goes from 1 to 3, and 'n' goes from 0 to 10"),
        ("key: t, of: [p]", "at least two questions"),
        ("key: t, of: [q, q.u]", "more than once"),
        ("key: t, of: [q], reversed: [p]", "'p' is not one of this scale's questions (q.u, q.v)"),
        ("key: p, of: [q]", "'p' is already in use"),
    ],
)
def test_a_scored_scale_takes_two_or_more_questions_on_one_scale(tmp_path, scale, cause):
    number = "{key: n, type: number, text: N, min: 0, max: 10}"
    entries = [f"{{key: p, {SCALE}}}", f"{{key: q, {SCALE}, for_each: {{t: [u, v]}}}}", choice("c"), number]
    rest = QUESTIONS + listed(*entries, under="demographics")

    line, message = only_fault(tmp_path, f"scales: [{{{scale}}}]\n{rest}")

    assert line == 3
    assert cause in message
    sound = "scales: [{key: t, of: [p, q], reversed: q.v}]\nsplits: {raters: [t, n]}\n"
    assert read_study(write(tmp_path, HEAD + sound + rest)).spec.scales


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["Means", "a|b", ""], "'Means' is not one of its levels (side, means)"),
        (["", "a|b", ""], "it is empty"),
        (["means", "", ""], "at least two options"),
        (["means", "a, b", ""], "Write a|b|c"),
        (["means", "a||b", ""], "option 2 is empty"),
        (["means", "a|b|a", ""], "lists 'a' more than once"),
        (["means", "['a|b', 'c']", ""], "straight double quotes"),
        (["means", '["a", null]', ""], "each option must be text"),
        (["means", "[" * 5_000, ""], "not valid JSON"),
        (["means", "a|Refused", ""], "fewer than two of its options are on the scale"),
        (["means", "a|b", "x|y|z"], "Column 'options.de': it lists 3 options, where the original lists 2"),
    ],
    ids=range(11),
)
def test_a_bad_cell_is_a_fault_on_its_line_of_the_items(tmp_path, cells, cause):
    items = csv_text([["id", "text", "harm", "options", "options.de"], [1, "A", "side", "a|b", ""], [2, "B", *cells]])
    text = "languages: [en, de]\nfactors: {Harm: [side, means]}\n" + listed(OWN.replace("}", ", off_scale: Refused}"))

    [(file, line, message)] = faults_of(write(tmp_path, HEAD + text, items))

    assert (file, line) == ("items.csv", 3)
    assert cause in message


def test_a_level_that_no_item_has_gets_a_warning(tmp_path, file_warnings):
    read_study(write(tmp_path, f"{HEAD}factors: {{harm: [side, means, none]}}\n{QUESTIONS}", ITEMS))

    assert "no item has the level 'none'" in str(file_warnings)


def test_items_for_a_file_of_ratings_are_checked_in_the_same_way(tmp_path):
    questionnaire = read_questionnaire(write(tmp_path, listed(OWN), ITEMS.replace("id,", "item,")))
    assert [item.key for item in read_items_for(questionnaire, tmp_path / "items.csv")] == ["1", "2"]

    write(tmp_path, "", ITEMS.replace("a|b", "a"))
    with pytest.raises(FaultyFileError, match="line 2: Column 'options': it must list at least two"):
        read_items_for(questionnaire, tmp_path / "items.csv")


@pytest.mark.parametrize("name", ["opinions", "dilemmas", "tax_plans"])
def test_real_studies_are_read_as_they_are(name, file_warnings):
    if not (SHARED / "data" / name).is_dir():
        pytest.skip("needs the shared data")

    assert read_study(SHARED / "data" / name / "study.yaml").items
    assert file_warnings == []


@pytest.mark.parametrize(
    "change", [{"pair": ["reply_omega", "reply_alpha"]}, {"item_format": "text"}, {"image": ""}, {"between": []}]
)
def test_what_raters_meet_cannot_be_amended(make_study, tmp_path, change):
    study = make_every_kind(make_study, tmp_path)

    with pytest.raises(BystanderError, match="cannot change"):
        amendment_of_settings(study, **change)
    assert amendment_of_settings(study, scales=[], factors={"tone": ["blunt", "polite"]}).changes


def test_a_sheet_translates_own_options_and_may_have_its_accents_apart(make_study, tmp_path):
    items = "id,text,options\ncafé,Café?,thé|café\n"
    study = make_study(items=items, questions=[ANSWER], languages=["fr", "de"], is_simulation=True)

    def amendment(options):
        header, *rows = sheet_rows(study)
        filled = [(place, text, options if place.endswith(".options") else "Grüße") for place, text, _ in rows]
        (tmp_path / "sheet.csv").write_text(normalize("NFD", csv_text([header, *filled])), encoding="utf-8")
        return read_sheet(study, tmp_path / "sheet.csv")

    [columns] = amendment("Tee|Kaffee").columns.values()
    assert (columns["options.de"], columns["text.de"]) == ("Tee|Kaffee", "Grüße")
    with pytest.raises(FaultyFileError, match="lists 3 options, where the original lists 2"):
        amendment("Tee|Kaffee|Milch")


@pytest.mark.parametrize("other", ["café 1", "Café  1", "Café1", normalize("NFD", "Café 1")])
def test_scenarios_that_are_spelled_nearly_alike_get_a_warning(tmp_path, file_warnings, other):
    read_study(write(tmp_path, HEAD + QUESTIONS, f"id,text,scenario\n1,One,Café 1\n2,Two,{other}\n3,Three,Café 2\n"))

    assert len(file_warnings) == 1
    assert "count as two, so their items are not twins" in str(file_warnings)


@pytest.mark.parametrize(("more", "count"), [("", 1), (", off_scale: [Refused, dk]", 0), (", off_scale: []", 0)])
def test_a_non_answer_on_an_items_own_scale_gets_a_warning(tmp_path, file_warnings, more, count):
    items = "id,text,options\n1,One,1|2|3|dk\n2,Two,Good|Fair|Poor|Refused\n"
    read_study(write(tmp_path, HEAD + listed(OWN.replace("}", more + "}")), items))

    assert ["'off_scale: [dk, Refused]'" in str(warning) for warning in file_warnings] == [True] * count


@pytest.mark.parametrize(("scales", "count"), [("[{key: s, of: [t]}]", 1), ("[]", 0)])
def test_a_non_answer_that_would_count_towards_a_score_gets_a_warning(tmp_path, file_warnings, scales, count):
    asked = listed(
        "{key: t, type: scale, text: T, options: [1, 2, 3, dk], for_each: {n: [x, y]}}", under="demographics"
    )
    read_study(write(tmp_path, f"{HEAD}{QUESTIONS}{asked}scales: {scales}\n", ITEMS))

    assert ["'off_scale: [dk]'" in str(warning) for warning in file_warnings] == [True] * count
