"""Only a question type's own file knows of that type. All else asks a question or a variable what it can do."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest

from annotation.questions.instrument import make_question
from annotation.questions.question import Question
from annotation.questions.variables import NOT_PICKED, PICKED, Variable
from annotation.spec import Option
from annotation.spec.questions import QUESTION_TYPES, question_spec
from tests.support.studies import EVERY_TYPE

ROOT = Path(__file__).parents[3]
QUESTIONS = ROOT / "annotation" / "questions"
PACKAGES = ("analysis", "annotation", "bystander", "runs", "scenes", "surveys")
OWN_FIELDS = {"takes_picks", "level_text", "none_label"}
HOLDER = r"(\w*(question|variable|ask|target|turns|known)\w*|q|v|one)(\[.*\])?"
HOLDS_OPTIONS = re.compile(rf"{HOLDER}\.options")
IN_TEMPLATES = re.compile(
    r"\{% (el)?if [^%]*\b(field|question|variable)\.(type|css_class|options)\b|\.(takes_picks|levels)\b"
)


def truth_values(node):
    """The expressions that a node takes as true or false."""
    match node:
        case ast.If() | ast.IfExp() | ast.While() | ast.Assert():
            return [node.test]
        case ast.comprehension():
            return node.ifs
        case ast.BoolOp():
            return node.values
        case ast.UnaryOp(op=ast.Not()):
            return [node.operand]
    return []


def names_a_type(node):
    return any(isinstance(part, ast.Constant) and part.value in QUESTION_TYPES.names for part in ast.walk(node))


def knows_a_type(node):
    match node:
        case ast.Attribute(attr="levels"):  # a factor has levels too
            return bool(re.fullmatch(rf"(.*\.)?{HOLDER}", ast.unparse(node.value)))
        case ast.Attribute(attr=name):
            return name in OWN_FIELDS
        case ast.Compare(left=ast.Attribute(attr="type")):
            return names_a_type(node)
        case ast.Match(subject=ast.Attribute(attr="type")):
            return any(names_a_type(case.pattern) for case in node.cases)
        case ast.ImportFrom(module=str(module)):  # which `isinstance` would need
            return module.startswith("annotation.questions.types")
        case ast.Call(func=ast.Name(id="Variable")):
            return "kind" not in [keyword.arg for keyword in node.keywords]
    return any(HOLDS_OPTIONS.fullmatch(ast.unparse(value)) for value in truth_values(node))


def branches_in(source):
    return [ast.unparse(node).partition("\n")[0] for node in ast.walk(ast.parse(source)) if knows_a_type(node)]


@pytest.mark.parametrize(
    "source",
    [
        "question.type == 'scale'",
        "q.type not in ('scale', 'text')",
        "match spec.type:\n case 'multi': pass",
        "question.takes_picks",
        "turns[0].levels",
        "not question.options",
        "[v for v in variables if v.options]",
        "from annotation.questions.types.text import TextQuestion",
        "Variable(key, ())",
    ],
)
def test_the_guard_notices_a_branch_on_a_type(source):
    assert branches_in(source)


def test_no_python_outside_the_types_branches_on_a_type():
    found = {}
    for package in PACKAGES:
        for path in (ROOT / package).rglob("*.py"):
            is_a_type = path.parent == QUESTIONS / "types" or path == QUESTIONS / "question.py"
            branches = [] if is_a_type else branches_in(path.read_text(encoding="utf-8"))
            if branches:
                found[str(path.relative_to(ROOT))] = branches

    assert found == {}


def test_no_template_branches_on_a_type():
    templates = list((ROOT / "templates").rglob("*.html"))

    assert IN_TEMPLATES.search('{% if field.type == "text" %}')
    assert [path.name for path in templates if IN_TEMPLATES.search(path.read_text(encoding="utf-8"))] == []


def spec_of(keys):
    listed = {name: list(map(str, keys[name])) for name in ("options", "levels") if name in keys}
    return question_spec(**keys | listed)


def test_each_type_states_the_kind_of_its_variables():
    kinds = {keys["type"]: make_question(spec_of(keys)).variable_kind for keys in EVERY_TYPE}

    assert kinds == {
        "choice": "category",
        "scale": "scale",
        "multi": "pick",
        "pick_and_rate": "rated pick",
        "text": "text",
    }


@pytest.mark.parametrize("keys", EVERY_TYPE, ids=lambda keys: keys["type"])
def test_a_question_or_a_variable_that_is_made_directly_is_that_of_its_type(keys):
    question = make_question(spec_of(keys))
    variable = question.variables[0]

    direct = Question(**{name: getattr(question, name) for name in Question.__match_args__})

    assert (direct, direct.variables) == (question, question.variables)
    assert Variable(variable.key, variable.options, variable.ordered, variable.pick) == variable


def test_a_question_that_is_given_another_type_behaves_as_that_one():
    ticked = replace(make_question(spec_of(EVERY_TYPE[0])), type="multi")

    assert ticked.takes_picks
    assert ticked.variables[0] == Variable("reaction.nothing", (NOT_PICKED, PICKED), pick=Option(value="nothing"))


def test_a_new_class_of_variable_must_state_its_kind():
    class Amount(Variable):
        pass

    with pytest.raises(TypeError, match="must say what kind"):
        Amount("blame", ())
