"""What every reader of YAML shares: advice for what cannot be read, warnings for what is misread, and limits."""

import pytest
from django.conf import settings

from annotation.errors import FaultyFileError
from annotation.files.file_warnings import reading_files
from annotation.files.yaml.reading import YamlFile

QUESTION = "questions:\n  - key: a\n    type: scale\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "file.yaml").write_bytes(text.encode())
        warnings = []
        with reading_files(warn=warnings.append):
            file = YamlFile(tmp_path / "file.yaml")
        return file, [warning.partition("file.yaml, ")[2] for warning in warnings]

    return read


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("lines", "line", "advice"),
    [
        ("    text: Be honest: what now?", 4, 'text: "Be honest: what now?"'),
        ("    text: Choose one:", 4, 'text: "Choose one:"'),
        ("    text: {actor} did it. Why?", 4, 'text: "{actor} did it. Why?"'),
        ("    text: [Name] did it", 4, "Put quotes around this text"),
        ('    text: "Stop," she said', 4, r'text: "\"Stop,\" she said"'),
        ("    text: 'It's bad'", 4, 'text: "It\'s bad"'),
        ("    text: “Be honest: why?”", 4, 'text: "Be honest: why?"'),
        ("    text: **Very** bad", 4, "Put quotes around this text"),
        ("    text: *Very bad", 4, "put quotes around this text"),
        ("    text: @kim said so", 4, "Put quotes around this text"),
        ("    text: > 5 times", 4, "Put quotes around this text"),
        ("    text: - or not", 4, "Put quotes around this text"),
        ("    options:\n      - {actor} is right", 5, '- "{actor} is right"'),
        ("    options: [Why?, Tell {actor}]", 4, "Put quotes around this text"),
        ("    options: [a, b\n    text: Why", 5, "close the bracket or brace on line 4"),
        ('    text: "Why\n    hint: "Think"', 4, "never closed"),
        ('    text: "Why\n    hint: Think', 4, "never closed"),
        ('    text: "C:\\data"', 4, "backslash twice"),
        ("- key: b", 4, "Indent this line by 2 spaces, not 0, so that it lines up with line 2"),
        ("  text: Why", 4, "Indent this line by 4 spaces, not 2, so that it lines up with line 3"),
        ("      text: Why", 4, "Indent this line by 4 spaces, not 6"),
        ("    - key: b", 4, "Indent this line by 2 spaces, not 4"),
        ("    text: Why did\n    they do it\n    hint: x", 5, "indent this line further"),
        ("    text:Why\n    hint: x", 4, "space after the colon"),
        ("  -key: b", 4, "space after the dash"),
        ("\ttext: Why", 4, "not tabs"),
        ("    text:\xa0Why\n    hint: x", 4, "no-break spaces"),
        ("```", 4, "Remove this line"),
        ("---\nslug: b", 4, "second document"),
    ],
)
def test_what_cannot_be_read_gets_its_line_and_its_mend(read, lines, line, advice, ending):
    with pytest.raises(FaultyFileError) as caught:
        read((QUESTION + lines + "\n").replace("\n", ending))

    [fault] = caught.value.faults
    assert advice in fault.message
    assert fault.line == line


@pytest.mark.parametrize(
    ("lines", "mend"),
    [
        ("text: How wrong is act #1 in the story?", '"How wrong is act #1 in the story?"'),
        ("text: Give the # of times", '"Give the # of times"'),
        ("hint: #MeToo", '"#MeToo"'),
        ("label: Act #2", '"Act #2"'),
        ("text: Wrong? #1", '"Wrong? #1"'),
        ("title: pilot #2", '"pilot #2"'),
        ("options: [“No, Sir”, Yes]", '"“No, Sir”"'),
        ("text: !Important question", '"!Important question"'),
        ("text: &c and so on", '"&c and so on"'),
        ("options: {1: No, not at all, 2: A little}", '"No, not at all"'),
        ("options: {1: Under 1,000, 2: More}", '"Under 1,000"'),
        ("options: {1:Never, 2:Always}", "'1: Never'"),
        ("options: {never:Never, always: Always}", "'never: Never'"),
        ("options: [1:Never, 2:Always]", "{1: Never, 2: Always}"),
        ("options: [Yes, No, not at all]", '"No, not at all"'),
        ("options: [Under $1,000, More]", '"Under $1,000"'),
        ("options: one\n      - two", "line up their dashes"),
    ],
)
def test_what_is_silently_misread_gets_a_warning_with_its_line_and_its_mend(read, lines, mend):
    _, [warning] = read(f"{QUESTION}    {lines}\n")

    assert warning.startswith("line 4: ")
    assert mend in warning


@pytest.mark.parametrize(
    "lines",
    [
        'text: "How wrong is act #1?"',
        "text: How wrong is it? # the main question",
        "text: My study # to be renamed",
        "text: Is C# hard?",
        "optional: true #for now",
        "code: C1A2B3 #from Prolific",
        "text: |\n      Act #1\n      - one",
        "text: &why Why\n    hint: *why",
        'options: {1: "No, not at all", 2: A little}',
        "options: {1: Never, 2, 3, 4: Always}",
        "options: {1: Never, 5: , 10: Always}",
        "options: {a, b}",
        "options: [1,2,3]",
        "options: [1:30, 2:00]",
        "options: [never, now and then, always]",
        "options: [Never, Always, dk]",
        "options: [Yes, No, I do not know]",
        "options: {1: Never,  # the lowest\n      2: Always}",
    ],
)
def test_what_is_read_as_it_looks_gets_no_warning(read, lines):
    assert read(f"{QUESTION}    {lines}\n")[1] == []


@pytest.mark.parametrize("options", ["Yes, I would, No, I would not", "yes, definitely, no, not at all"])
def test_a_yes_and_a_no_that_each_run_on_past_a_comma_are_warned_of(read, options):
    warnings = read(f"{QUESTION}    options: [{options}]\n")[1]

    assert len(warnings) == 2
    assert all("an entry of its own" in warning for warning in warnings)


def test_the_bundled_files_get_no_warning(read):
    paths = list(settings.BUNDLED_STUDIES_DIR.rglob("*.yaml"))

    assert paths
    assert [warning for path in paths for warning in read(path.read_text())[1]] == []


def test_a_merge_may_name_several_anchors_of_which_the_first_wins(read):
    file, _ = read("a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc: {<<: [*a, *b], z: 3}\n")

    assert file.data["c"] == {"x": "1", "y": "2", "z": "3"}


def chain(link, length):
    return "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {link.replace('?', f'*a{n}')}\n" for n in range(length))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 20_000}]", "5,000,000 characters"),
        (chain("[?, ?, ?]", 30), "200,000 values"),
        (chain("{<<: [?, ?]}", 40), "200,000 values"),
        (chain("[?]", 100), "nested too deeply"),
        ("a: " + "[" * 100_000, "nested too deeply"),
        ("a: &a {<<: *a}", "refers to itself"),
        (f"? {'k' * 3_000}\n: v", "2,000 characters"),
    ],
    ids=range(7),
)
def test_a_file_that_would_unfold_too_far_is_refused(read, text, limit):
    with pytest.raises(FaultyFileError, match=limit):
        read(text)
