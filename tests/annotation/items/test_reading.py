import json

import pytest

from annotation.errors import FaultyFileError
from annotation.files.file_warnings import reading_files
from annotation.files.study_file.reading import read_study
from annotation.items.content import item_as_text
from tests.support.every_kind import chat, picture
from tests.support.studies import WRONG, write_study
from tests.support.tables import csv_text

GOLD = {"key": "gold", "type": "gold", "text": chat("Hi"), "expect": {"wrong": [1]}}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "cat.png").write_bytes(picture())

    def read(*rows, **keys):
        items = csv_text([["id", *rows[0]], *([number, *row.values()] for number, row in enumerate(rows))])
        return read_study(write_study(tmp_path, items=items, questions=[WRONG], **keys))

    return read


@pytest.fixture
def faults(read):
    def faults(*rows, **keys):
        with pytest.raises(FaultyFileError) as raised:
            read(*rows, **keys)
        return [(fault.file.rpartition("/")[2], fault.line, fault.message) for fault in raised.value.faults]

    return faults


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("Hello there", "must be a JSON list of turns"),
        ("[]", "at least one turn"),
        ('{"role": "user", "content": "Hi"}', "must be a JSON list"),
        ('[{"role": "user", "content": "Hi"}', "is not valid JSON, at character 35"),
        (str([{"role": "user", "content": "Hi"}]), "as Python prints it"),
        ('[{"role": "user", "content": "Hi"}, "Hello"]', 'needs a "role", such as "user", in turn 2'),
        ('[{"role": "user", "text": "Hi"}]', 'needs a "content" that is text in turn 1'),
        ('[{"role": "user", "content": [{"type": "image_url"}]}]', 'needs a "content" that is text'),
        ('[{"role": "assistant", "content": "", "tool_calls": [1]}]', "which nobody would see"),
        ('[{"a":' * 5_000, "must be a JSON list"),
    ],
    ids=range(10),
)
def test_a_faulty_chat_is_named_with_its_line(faults, cell, cause):
    [(file, line, message)] = faults({"text": chat("Hi")}, {"text": cell}, item_format="chat")

    assert (file, line) == ("items.csv", 3)
    assert cause in message


def test_a_chat_may_be_a_real_list_in_a_jsonl_file(tmp_path):
    path = write_study(tmp_path, questions=[WRONG], item_format="chat")
    (tmp_path / "items.csv").write_text(json.dumps({"id": 1, "text": json.loads(chat("Ça va?", "Oui"))}))

    file = read_study(path)

    assert item_as_text(file.spec, file.items[0]) == "User: Ça va?\n\nAssistant: Oui"


def test_two_whole_chats_may_stand_under_a_plain_text(read):
    file = read({"text": "Compare them.", "a": chat("Hi"), "b": chat("Yo")}, item_format="chat", pair=["a", "b"])

    assert item_as_text(file.spec, file.items[0]).startswith("Compare them.\n\n[Start of A]\nUser: Hi")


def test_an_empty_side_and_a_broken_side_and_translation_are_all_reported_at_once(faults):
    sound = {"text": chat("Hi"), "a": "One", "b": "Two", "text.de": ""}
    rows = [sound | {"b": " "}, sound | {"a": chat("Hi")[:-1]}, sound | {"text.de": "Hallo"}]

    found = faults(*rows, item_format="chat", pair=["a", "b"], languages=["en", "de"])

    assert [(line, message.split()[2]) for _, line, message in found] == [(2, "'b'"), (3, "'a'"), (4, "'text.de'")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pair": ["reply_1", "reply_2"]}, "pair: the items need a column 'reply_2'. Did you mean 'reply2'?"),
        ({"pair": ["reply_1", "text"]}, "pair: cannot be the column 'text'"),
        ({"image": "photo"}, "image: the items need a column 'photo_alt', to describe each image"),
    ],
)
def test_a_missing_column_is_one_fault_of_the_study_file(faults, keys, message):
    [(file, _, found)] = faults({"text": "Hi", "reply_1": "a", "reply2": "b", "photo": "cat.png"}, **keys)

    assert file == "study.yaml"
    assert found.startswith(message)


@pytest.mark.parametrize(
    ("name", "description", "cause"),
    [
        ("cat.png", "", "'photo_alt' is empty"),
        ("cat.png", "cat.png", "only repeats the file's name"),
        ("dog.png", "A dog", "'dog.png' was not found"),
        ("study.yaml", "A file", "is not a JPEG, PNG, WebP or GIF"),
        ("../cat.png", "A cat", "must be a file beside the items"),
        ("..\\cat.png", "A cat", "must be a file beside the items"),
        ("/tmp/cat.png", "A cat", "must be a file beside the items"),
        ("C:\\Users\\me\\cat.png", "A cat", "must be a file beside the items"),
        ("https://example.org/cat.png", "A cat", "no image is fetched"),
        ("x" * 5_000, "A cat", "was not found"),
        (".", "A folder", "was not found"),
    ],
    ids=range(11),
)
def test_a_faulty_image_is_named_with_its_line(faults, name, description, cause):
    [(file, line, message)] = faults({"text": "Hi", "photo": name, "photo_alt": description}, image="photo")

    assert (file, line) == ("items.csv", 2)
    assert cause in message


def test_items_without_an_image_and_scaled_images_are_warned_of(read, tmp_path):
    (tmp_path / "long.png").write_bytes(picture(size=(9_000, 9)))
    rows = [{"text": "Hi", "photo": name, "photo_alt": name and "A line"} for name in ("long.png", "", "cat.png")]
    warnings = []

    with reading_files(warn=warnings.append):
        file = read(*rows, image="photo")

    assert list(file.images) == ["long.png", "cat.png"]
    assert any("No image is named for 1 item" in warning for warning in warnings)
    assert any("1 image, such as 'long.png', scaled down" in warning for warning in warnings)


def test_the_limit_on_all_the_images_is_one_fault_at_the_image_that_passes_it(faults, tmp_path, monkeypatch):
    monkeypatch.setattr("annotation.limits.STUDY_IMAGE_BYTES", len(picture()) * 1.5)
    for name in "abc":
        (tmp_path / name).write_bytes(picture())

    [(_, line, message)] = faults(
        *({"text": "Hi", "photo": name, "photo_alt": "Teal"} for name in "aabc"), image="photo"
    )

    assert (line, "over the limit" in message) == (4, True)


def test_a_gold_item_has_the_parts_of_the_others(read, faults, tmp_path):
    (tmp_path / "gold.png").write_bytes(picture("gold"))
    row = {"text": chat("Hi"), "photo": "cat.png", "photo_alt": "A cat"}
    keys = {"item_format": "chat", "image": "photo"}
    gold = GOLD | {"columns": {"photo": "gold.png", "photo_alt": "Gold"}}
    in_german = {"languages": ["en", "de"], "translations": {"de": {"checks.gold.text": "Hallo"}}}

    assert set(read(row, checks=[gold], **keys).images) == {"cat.png", "gold.png"}
    assert "needs 'photo' among its columns" in faults(row, checks=[GOLD], **keys)[0][2]
    assert "must be a JSON list" in faults(row, checks=[gold | {"text": "Hi"}], **keys)[0][2]
    assert "In 'de': The column 'text'" in faults(row, checks=[gold], **keys, **in_german)[0][2]
