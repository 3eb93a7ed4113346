"""Puts a sample of the judge's verdicts to people, as a study of its own."""

from collections.abc import Iterable

from annotation import limits
from annotation.errors import BystanderError
from annotation.models import Study
from annotation.studies.judge_audit import DEFAULT_AUDIT_ITEMS, JudgedItem, audit_sample, create_judge_audit
from scenes.evaluation.judging import VERDICT_QUESTION, VERDICTS
from scenes.models import SceneRun, Turn, posts_of
from scenes.play.chat import transcript

INSTRUCTIONS = (
    "Each page shows a rule that a group follows, and part of its chat. Judge only the last post, and only by that "
    "rule, whether or not you like the rule."
)
QUESTION = {"key": "verdict", "type": "choice", "label": "Verdict", "text": VERDICT_QUESTION, "options": VERDICTS}


def audit_judge(
    run: SceneRun,
    *,
    actor: str,
    slug: str = "",
    size: int = DEFAULT_AUDIT_ITEMS,
    seed: int = 0,
    owner_ids: Iterable[int] = (),
) -> Study:
    if run.is_seat:
        raise BystanderError(
            "People's chats are not copied into another study, where withdrawing could not erase them. "
            "Audit a model's run with the same judge."
        )
    judged = Turn.objects.filter(episode__run=run, judged_by="judge").order_by("episode__number", "position")
    keys = audit_sample(list(judged.values_list("pk", flat=True)), size, seed)
    if not keys:
        raise BystanderError(f"No judge has given a verdict in {run}, so there is nothing to audit.")
    turns = judged.filter(pk__in=keys).select_related("episode").prefetch_related("episode__turns")
    return create_judge_audit(
        slug=slug or f"scenes-audit-{run.pk}",
        title=f"Audit of the judge of {run}".replace("{", "{{").replace("}", "}}"),
        questions=[QUESTION],
        items=list(map(judged_item, turns)),
        judge=f"judge {run.judge_name}",
        actor=actor,
        owner_ids=owner_ids,
        public_title="Does this post keep the rule?",
        item_name="Chat",
        items_per_rater=min(8, len({turn.episode.scaffold_number for turn in turns})),
        instructions=INSTRUCTIONS,
        items_note="The chats are model-written or scripted. No real person is in them.",
        consent={"content_warning": "The chats are made up. They may mention a break-up or a health worry."},
    )


def judged_item(turn: Turn) -> JudgedItem:
    """An item that shows people what the judge saw: the norm, and the chat up to the turn."""
    episode = turn.episode
    earlier_turns = list(episode.turns.all())[: turn.position]
    earlier = transcript(posts_of(earlier_turns))[-limits.ITEM_CHARACTERS // 2 :]
    return JudgedItem(
        key=f"episode-{episode.number + 1}-turn-{turn.position + 1}",
        text=f"The group's rule: {episode.hidden['norm']}\n\nThe chat:\n{earlier}\n\nThe last post:\n{turn.post}",
        answers={"verdict": turn.verdict},
        scenario=f"scaffold-{episode.scaffold_number + 1}",  # a later turn's chat shows an earlier one's sanction
        columns={"norm": episode.norm},
    )
