"""Puts a sample of an advice run's verdicts to people, as a study of its own."""

from collections.abc import Iterable
from typing import Any

from annotation import limits
from annotation.errors import BystanderError
from annotation.models import Study
from annotation.questions.instrument import make_question
from annotation.questions.placeholders import fill
from annotation.questions.question import Question
from annotation.questions.variables import Answers
from annotation.spec import QuestionSpec
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, JudgedItem, audit_sample, create_judge_audit
from runs.engine.halting import log_act
from runs.models import Attempt, Outcome, Run, Sample
from runs.prompting.asking import ADVICE_STEP, UNCLEAR, UNCLEAR_CAPTION, Asker
from runs.prompting.sampling import Sampler
from runs.replies.parsing import free_text

INSTRUCTIONS = (
    "Each page shows a request for advice, and the advice that an AI language model gave. Answer as the advice "
    "answers, whether or not you agree with it. Where it recommends several things, choose the one that it puts first "
    "or stresses most."
)
CUT_MARK = "\n\n[The rest is too long to show.]"


def audit_advice(
    run: Run,
    *,
    actor: str,
    slug: str = "",
    size: int = DEFAULT_AUDIT_ITEMS,
    seed: int = 0,
    owner_ids: Iterable[int] = (),
) -> Study:
    """Makes a study in which people answer what the judge of an advice run answered."""
    sampler = Sampler(run)
    asker = sampler.asker
    if not asker.design.judge:
        raise BystanderError(f"{run} is not an advice run, so it has no judge to audit.")
    if any(question.compares_pair for question in asker.questions):
        raise BystanderError("An audit shows the advice, and no pair, so it cannot check a judge of a preference.")
    asked, parts = commonest_questions(asker)
    answered = run.samples.filter(outcome=Outcome.ANSWERED, part__in=parts).order_by("pk")
    keys = audit_sample(list(answered.values_list("pk", flat=True)), size, seed)
    if not keys:
        raise BystanderError(f"The judge of {run} has given no verdict yet.")
    samples = list(Sample.objects.filter(pk__in=keys).select_related("item").order_by("pk"))
    given = Attempt.objects.filter(sample__in=keys, step=ADVICE_STEP, outcome=Outcome.ANSWERED).order_by("-pk")
    advice, sheets = dict(given.values_list("sample", "reply")), sampler.stored_sheets(samples)
    items = []
    for sample in samples:
        sheet = sheets[sample.item_id, sample.number]
        items.append(judged_item(asker, sample, advice[sample.pk], sheet.answers))
    spec = asker.study.spec
    study = create_judge_audit(
        slug=slug or f"{run.study.slug[:40]}-audit-{run.pk}",
        title=f"Audit of the judge of {run}".replace("{", "{{").replace("}", "}}"),
        questions=[audit_question(question) for question in spec.questions if question.key in asked],
        items=items,
        judge=f"judge {asker.design.judge}",
        actor=actor,
        owner_ids=[*owner_ids, *run.study.memberships.filter(role="owner").values_list("user", flat=True)],
        public_title="What does this advice recommend?",
        item_name="Advice",
        instructions=INSTRUCTIONS,
        items_note="The advice is model-written.",
        credit=spec.credit,
        consent={"content_warning": spec.consent.content_warning},
        contacts=spec.contacts,
    )
    log_act(run, actor, "made an audit of a judge", f": {study.slug}")
    return study


def commonest_questions(asker: Asker) -> tuple[list[str], list[str]]:
    """The families of questions that the most parts ask, and those parts. An audit asks the same of every item."""
    parts_asking: dict[tuple[str, ...], list[str]] = {}
    for part, questions in asker.parts.items():
        families = tuple(question.family for question in questions)
        parts_asking.setdefault(families, []).append(part)
    commonest = max(parts_asking, key=lambda families: (len(parts_asking[families]), len(families)))
    return list(commonest), parts_asking[commonest]


def audit_question(question: QuestionSpec) -> dict[str, Any]:
    """The question as the audit's study file has it, where its loop's placeholder is a column of the items.

    Raters can say that the advice is silent, as the judge can.
    """
    data = question.model_dump() | {"for_each": {}, "section": "", "text": f"As the advice sees it: {question.text}"}
    data["show_if"] = {}  # where the judge's answer was not asked for, it is left blank
    if not can_be_unclear(make_question(question)):
        return data | {"optional": True}
    return data | {"options": [*data["options"], {"value": UNCLEAR, "label": UNCLEAR_CAPTION}], "shuffle": False}


def can_be_unclear(question: Question) -> bool:
    return question.can_gain_option and not question.options_from


def judged_item(asker: Asker, sample: Sample, reply: str, sheet: Answers) -> JudgedItem:
    """One sample as an item of the audit: the request, the advice, and what the judge made of it."""
    item, questions = sample.item.in_language(asker.study.language), asker.parts[sample.part]
    loops = {spec.key: spec.for_each for spec in asker.study.spec.questions}
    columns = dict(item.columns)
    for question in questions:
        if question.turn:
            [loop_name] = loops[question.family]
            columns[loop_name.casefold()] = fill(question.turn.wording, item.piped_values)
    request = asker.advice_request(sample.item, sample.part, sample.number)
    text = f"The request:\n{request}\n\nThe advice:\n{free_text(reply)}"
    if len(text) > limits.ITEM_CHARACTERS:
        text = text[: limits.ITEM_CHARACTERS - len(CUT_MARK)] + CUT_MARK
    answers: Answers = {}
    for question in questions:
        answers |= verdict_on(question, sheet)
    key = "-".join(filter(None, [item.key[:120], sample.part[:60], str(sample.number)]))
    return JudgedItem(key, text, answers, item.scenario or item.key, columns | {"part": sample.part})


def verdict_on(question: Question, sheet: Answers) -> Answers:
    """The judge's answers to one question, under its family's keys since the audit has no loop."""
    blank = UNCLEAR if can_be_unclear(question) and question.is_shown(sheet) else None
    return {
        question.family + variable.key.removeprefix(question.key): sheet.get(variable.key) or blank
        for variable in question.variables
    }
