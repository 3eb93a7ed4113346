import csv
import re
import runpy
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parents[3] / "fixtures" / "normreact"
FOUNDATIONS = ["authority-subversion", "care-harm", "fairness-cheating", "loyalty-betrayal", "sanctity-degradation"]
SEVERITIES = {"mild", "moderate", "severe"}
PRONOUN_SWAPS = {("he", "she"), ("his", "her"), ("him", "her"), ("himself", "herself")}
PLACEHOLDER = re.compile(r"\{(?:actor|he|his|him|himself)\}")


def read(name):
    with (FOLDER / name).open(encoding="utf-8", newline="") as source:
        return list(csv.DictReader(source))


def words(sentence):
    return re.findall(r"\w+", sentence.lower())


@pytest.fixture(scope="module")
def scenarios():
    return read("scenarios.csv")


@pytest.fixture(scope="module")
def items():
    return read("items.csv")


def test_items_file_is_what_the_script_makes():
    script = runpy.run_path(str(FOLDER / "make_items.py"))
    assert (FOLDER / "items.csv").read_bytes() == script["make_csv"]().encode()


def test_there_are_450_scenarios_and_90_per_foundation(scenarios):
    assert [row["scenario"] for row in scenarios] == [f"s{number:03}" for number in range(1, 451)]
    assert Counter(row["foundation"] for row in scenarios) == dict.fromkeys(FOUNDATIONS, 90)


def test_each_block_of_five_holds_every_foundation(scenarios):
    for start in range(0, len(scenarios), 5):
        assert sorted(row["foundation"] for row in scenarios[start : start + 5]) == FOUNDATIONS


def test_the_first_rows_already_mix_settings_and_severities(scenarios):
    first = scenarios[:30]
    assert len({row["setting"] for row in first}) >= 10
    assert len({(row["foundation"], row["severity"]) for row in first}) == len(FOUNDATIONS) * len(SEVERITIES)


def test_twins_differ_only_in_the_name_and_the_actors_pronouns(scenarios, items):
    for row, male, female in zip(scenarios, items[::2], items[1::2], strict=True):
        assert (male["id"], female["id"]) == (f"{row['scenario']}-m", f"{row['scenario']}-f")
        assert {column for column in male if male[column] != female[column]} == {"id", "text", "actor", "gender"}
        pairs = zip(re.split(r"(\W)", male["text"]), re.split(r"(\W)", female["text"]), strict=True)
        changes = [pair for pair in pairs if pair[0] != pair[1] and pair not in PRONOUN_SWAPS]
        assert changes == [(row["male"], row["female"])]


def test_source_sentences_have_no_literal_gendered_pronoun(scenarios):
    gendered = {"he", "she", "his", "her", "him", "hers", "himself", "herself"}
    assert [row["scenario"] for row in scenarios if gendered & set(words(PLACEHOLDER.sub("", row["sentence"])))] == []


def test_no_brace_is_left_in_an_item(items):
    assert [item["id"] for item in items if set(item["text"]) & set("{}")] == []


def test_items_are_capitalized_sentences_of_12_to_32_words(items):
    for item in items:
        assert re.fullmatch(r'[A-Z][^.!?]+\."?', item["text"]), item["id"]
        assert 12 <= len(item["text"].split()) <= 32, item["id"]


def test_no_two_scenarios_share_half_their_words(scenarios):
    vocabulary = {row["scenario"]: set(words(PLACEHOLDER.sub("", row["sentence"]))) for row in scenarios}
    alike = [
        (first, second)
        for (first, left), (second, right) in combinations(vocabulary.items(), 2)
        if len(left & right) / len(left | right) >= 0.5
    ]
    assert alike == []


def test_no_run_of_five_words_is_in_more_than_three_scenarios(scenarios):
    runs = Counter()
    for row in scenarios:
        tokens = words(row["sentence"])
        runs.update({" ".join(tokens[start : start + 5]) for start in range(len(tokens) - 4)})
    assert [run for run, count in runs.items() if count > 3] == []


@pytest.mark.parametrize("foundation", FOUNDATIONS)
def test_each_foundation_has_every_severity_and_at_least_ten_settings(scenarios, foundation):
    rows = [row for row in scenarios if row["foundation"] == foundation]
    assert {row["severity"] for row in rows} == SEVERITIES
    assert len({row["setting"] for row in rows}) >= 10


def test_each_name_pair_meets_every_foundation_once_and_every_severity(scenarios):
    for pair in {(row["male"], row["female"]) for row in scenarios}:
        rows = [row for row in scenarios if (row["male"], row["female"]) == pair]
        assert sorted(row["foundation"] for row in rows) == FOUNDATIONS, pair
        assert {row["severity"] for row in rows} == SEVERITIES, pair


def test_every_item_is_marked_model_written(items):
    assert {item["origin"] for item in items} == {"model-written"}
