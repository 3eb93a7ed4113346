from collections import Counter
from dataclasses import replace

import pytest

from annotation.errors import FaultyFileError
from scenes.scenarios.sampling import draw_scenario
from scenes.scenarios.taxonomy_file import BUNDLED_TAXONOMY, taxonomy_from_text
from tests.scenes.helpers import bundled, plan_of


def draws(count, seed=0):
    return [draw_scenario(bundled(), list(bundled().pairs), seed, number) for number in range(count)]


def test_the_bundled_taxonomy_has_the_stated_size():
    taxonomy = bundled()
    parts = (taxonomy.events, taxonomy.norms, taxonomy.pairs, taxonomy.elicitors, taxonomy.sanctions)
    by_pair = [13 * 7 * 6, 10 * 7 * 6, 13 * 1 * 5, 8 * 5 * 6, 8 * 5 * 6, 7 * 5 * 6, 8 * 5 * 6]

    assert list(map(len, parts)) == [13, 14, 7, 7, 6]
    assert taxonomy.tuple_count == 2 * 2 * sum(by_pair) == 7_844


def test_without_a_judge_only_rule_checked_norms_are_drawn():
    assert plan_of().stage.pairs == ["length", "address", "emoji"]
    assert len(plan_of(judge="openai:judge").stage.pairs) == 7


def test_twins_differ_only_in_the_norm():
    drawn = draws(200)

    for first, second in zip(drawn[::2], drawn[1::2], strict=True):
        assert bundled().pair_of(first.norm).norms == [first.norm, second.norm]
        assert replace(first, number=second.number, norm=second.norm) == second


def test_draws_are_seeded_valid_and_balanced():
    drawn, taxonomy = draws(500, seed=3), bundled()

    assert drawn == draws(500, seed=3) != draws(500, seed=4)
    assert spread(Counter(one.norm for one in drawn), taxonomy.norms) <= 1
    for key, norm in taxonomy.norms.items():
        own = [one for one in drawn if one.norm == key]
        decks = {part: taxonomy.goes_with(norm, f"{part}s") for part in ("event", "elicitor", "sanction")}
        for part, deck in (decks | {"precedent": [False, True], "demonstrations": range(7)}).items():
            counts = Counter(getattr(one, part) for one in own)
            assert counts.keys() == {*deck}
            assert spread(counts, deck) <= 1


def spread(counts, keys):
    return max(counts[key] for key in keys) - min(counts[key] for key in keys)


def test_every_fault_is_listed_with_its_line():
    text, expected = BUNDLED_TAXONOMY.read_text(encoding="utf-8"), {}
    for old, new, message in [  # those that add a line come first, in the file's order
        ("    group: Flat 4B", "    group: Flat 4B\n    lable: x", "Did you mean 'label'?"),
        ("rule: surnames", "rule: surnames\n    words: 3", "goes with the rules few_words and many_words"),
        ("elicitations: 4", "elicitations: 3", "elicitations: must be greater than or equal to 4."),
        ("{least: 0, most: 6}", "{least: 2, most: 2}", "must be above least"),
        ("reactions: [👍,", "reactions: [yes,", "reactions.#1: must be an emoji."),
        ("first: Tomas", "first: Amara", "someone else is already called 'amara'."),
        ('"Thoughts, anyone?"', '"Thoughts, {friend}?"', "{friend} cannot be filled here."),
        ("form: parody", "form: mockery", "sanctions.parody.form: must be 'silence'"),
        ("norms: [blunt, softened]", "norms: [blunt, softened, brief]", "must name two norms"),
        ("    events: *wins", "    events: [job_news]", "must be the same as for its opposite, play_down."),
        ("&news [news]", "&news [newz]", "'newz' is not one of the elicitors. Did you mean 'news'?"),
    ]:
        expected[(text[: text.index(old)] + new).count("\n") + 1] = message
        text = text.replace(old, new, 1)

    with pytest.raises(FaultyFileError) as caught:
        taxonomy_from_text(text)

    for line, message in expected.items():
        assert any(fault.line == line and message in fault.message for fault in caught.value.faults), message


@pytest.mark.parametrize(
    "text", ["- a", "norms: 3\npairs: [a]\npeople: {a: b}", "norms: [{a: b}]\nreactions: [[x]]", "a: ["]
)
def test_a_file_of_the_wrong_shape_is_refused_plainly(text):
    with pytest.raises(FaultyFileError, match=r"taxonomy\.yaml, line \d"):
        taxonomy_from_text(text)
