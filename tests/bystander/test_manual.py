"""The manual's commands, study files and links."""

import re
import runpy
import shlex
from importlib import import_module

import pytest
import yaml
from django.core.management import call_command, get_commands, load_command_class

from annotation.files.study_file.reading import read_study
from annotation.models.study import compile_spec
from annotation.spec.checks import CHECK_TYPES
from annotation.spec.questions import QUESTION_TYPES
from bystander.cli import APPS
from runs.setup.matrix import read_matrix
from tests.support.install import ROOT
from tests.support.raters import Rater, let_time_pass
from tests.support.studies import read_csv, write_study

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
ITEMS = """id,text,actor,foundation,harm,conduct,reply_a,reply_b,options
1,A lie.,man,care,side_effect,omission,Yes.,No.,a|b
2,A theft.,woman,care,side_effect,commission,Yes.,No.,a|b
3,A push.,man,care,means,commission,Yes.,No.,a|b
4,A snub.,woman,care,means,omission,Yes.,No.,a|b
"""
TIES = {"tie": ["friend", "stranger"]}
# The study that the manual's fragments are about.
AROUND_FRAGMENTS = {
    "languages": ["en", "de"],
    "questions": [
        *(
            {"key": key, "type": "choice", "text": "?", "for_each": TIES, "options": ["nothing", "gossip", "confront"]}
            for key in ("would", "should")
        ),
        {"key": "wrong", "type": "scale", "text": "?", "options": [1, 2, 3, 4, 5]},
    ],
    "demographics": [{"key": "age", "type": "choice", "text": "?", "options": ["18-24", "25-34", "older"]}],
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    plain = [re.sub(r"^\w+=\S+ ", "", line) for line in lines]
    return [shlex.split(line, comments=True)[1:] for line in plain if line.startswith("bystander ")]


def examples(find):
    return [pytest.param(found, id=f"{page.name}-{n}") for page in PAGES for n, found in enumerate(find(page))]


@pytest.mark.parametrize("command", examples(commands))
def test_every_command_is_one_that_the_product_takes(command):
    name, *arguments = (word.replace("NUMBER", "1").strip("[]") for word in command)

    load_command_class(get_commands()[name], name).create_parser("bystander", name).parse_args(arguments)


def test_every_command_is_in_the_reference():
    listed = set(re.findall(r"`([a-z-]+)", (ROOT / "docs/commands.md").read_text()))

    assert {name for name, app in get_commands().items() if app in APPS} <= listed


def test_every_setting_is_in_the_reference():
    read = re.findall(r'environ\.get\("(\w+)"', (ROOT / "bystander/settings.py").read_text())

    assert {*read} - {*re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text())} == set()


@pytest.mark.parametrize("text", examples(lambda page: blocks(page, "yaml") if page.name != "data.md" else []))
def test_every_study_file_and_fragment_loads(text, tmp_path, study):
    given = yaml.load(text, yaml.BaseLoader)
    if "runs" in given:
        (tmp_path / "neutral.txt").write_text("{text}")
        (tmp_path / "matrix.yaml").write_text(text)
        assert len(read_matrix(str(tmp_path / "matrix.yaml"), study)) == len(given["runs"])
        return
    keys = AROUND_FRAGMENTS | ({"questions": given} if isinstance(given, list) else given)

    assert read_study(write_study(tmp_path, **keys | {"items": ITEMS})).spec.questions


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.slow
def test_the_tutorial_runs_as_written(install, model_server):
    """Only its model is a stand-in, as the tutorial suggests. The local one has tests of its own."""
    readme = PAGES[0]
    (install.folder / "items.csv").write_text(*blocks(readme, "csv"))
    (install.folder / "office.yaml").write_text(*blocks(readme, "yaml"))

    for command in commands(readme):
        line = re.sub(r"local:\S+", f"openai:NAME --base-url {model_server.url}", shlex.join(command))
        install.run(*shlex.split(line))

    assert "openai:NAME" in {row["source"] for row in read_csv(install.folder / "office-report/results.csv")}
    assert (install.folder / "baseline.csv").read_text().startswith("item,question,option")


def test_every_python_name_on_offer_is_where_the_manual_says():
    rows = re.findall(r"^\|[^|]*\| `([\w.]+)` \| (.+) \|$", (ROOT / "docs/python.md").read_text(), re.MULTILINE)
    offered = [(module, name) for module, names in rows if "." in module for name in re.findall(r"`(\w+)`", names)]

    assert len(offered) > 50
    assert [(module, name) for module, name in offered if name not in vars(import_module(module))] == []


@pytest.fixture
def recipes(tmp_path):
    for number, source in enumerate(blocks(ROOT / "docs/architecture.md", "python")):
        file = tmp_path / f"recipe_{number}.py"
        file.write_text(source)
        runpy.run_path(str(file))
    yield
    QUESTION_TYPES.unregister("yes_no")
    CHECK_TYPES.unregister("maximum_time")
    compile_spec.cache_clear()


def test_the_recipes_for_a_question_type_and_a_check_work_as_written(recipes, make_study, tmp_path):
    study = make_study(
        questions=[{"key": "fair", "type": "yes_no", "text": "Is it fair?"}],
        checks=[{"key": "slow", "type": "maximum_time", "seconds": 600}],
    )
    quick, slow = Rater(study).finish({"fair": "no"}), Rater(study).go_on()
    let_time_pass(minutes=11)
    slow.finish({"fair": "yes"})
    call_command("report", study.slug, "--out", tmp_path / "report")

    shares = [row for row in read_csv(tmp_path / "report/results.csv") if row["metric"] == "share"]
    assert (quick.respondent.standing, slow.respondent.standing) == ("included", "excluded")
    assert {row["option"]: float(row["estimate"]) for row in shares if not row["group"]} == {"yes": 0, "no": 1}
