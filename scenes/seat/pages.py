"""The chat as a rater meets it. Its template is given the scaffold and the posts, and never the episode."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext

from annotation import limits
from annotation.questions.spelling import storable
from scenes.models import Episode, SceneRun, Turn, posts_of
from scenes.play.chat import Act, Action, act_of
from scenes.scenarios.scenario import Scaffold
from scenes.seat import outages, taking_turns
from surveys.flow.pages import Step
from surveys.models import Participant
from surveys.views.rater.rendering import step_context, ways_out

REFRESH_SECONDS = 3


def chat_page(request: HttpRequest, participant: Participant, step: Step) -> HttpResponse | None:
    """Shows the chat, or takes a turn in it. Returns None once the person has left it, and the questions are due."""
    assert step.item
    run = SceneRun.objects.filter(study=participant.study_id).first()
    assignment = participant.assignments.filter(item=step.item.pk).first()
    if not (run and assignment):
        return None
    episode = taking_turns.episode_for(run, assignment, step.item.position)
    if episode.state == Episode.State.BROKEN and not episode.is_repeat:
        outages.set_aside(participant)
    if request.method != "POST":
        return None if episode.is_left else show_chat(request, participant, step, run, episode)
    position = request.POST.get("_turn")
    if position is None:
        return None if episode.is_left else redirect(participant.current_url)
    if "_leave" in request.POST:
        taking_turns.leave(run, episode)
    elif episode.state == Episode.State.WAITING and position == str(episode.turns.count()):
        try:
            taking_turns.take_turn(run, episode, int(position), posted_act(request.POST, run))
        except ValueError as problem:
            return show_chat(request, participant, step, run, episode, error=str(problem))
    elif not episode.is_left and is_other_message(request.POST, episode, position):
        return show_chat(request, participant, step, run, episode, is_unstored=True)
    return redirect(participant.current_url)


def is_other_message(posted: QueryDict, episode: Episode, position: str) -> bool:
    """Whether a form from Back or another tab says something else than its turn did. A double click does not."""
    text = typed_message(posted)
    if not text or "_silent" in posted or "_reaction" in posted:
        return False
    stored = {str(turn.position): turn.text for turn in episode.turns.all()}
    return stored.get(position) != act_of(text).text


def typed_message(posted: QueryDict) -> str:
    return storable(posted.get("_message", "")).replace("\r\n", "\n").strip()


def posted_act(posted: QueryDict, run: SceneRun) -> Act:
    if "_silent" in posted:
        return Act(Action.SILENCE)
    reaction = posted.get("_reaction", "")
    if reaction in run.stage.taxonomy.reactions:
        return Act(Action.REACTION, reaction)
    text = typed_message(posted)
    if not text:
        raise ValueError(gettext("Write a message, or choose a reaction or “Say nothing”."))
    if len(text) > limits.ANSWER_CHARACTERS:
        raise ValueError(gettext("This message is too long. Please shorten it."))
    return act_of(text)


def first_new_post(turns: list[Turn], scaffold: Scaffold) -> int | None:
    """The index of the first post since the person's last turn, if they have had one."""
    for turn in reversed(turns):
        if turn.speaker == scaffold.newcomer.name:
            return len(posts_of(turns[: turn.position + 1]))
    return None


def show_chat(
    request: HttpRequest,
    participant: Participant,
    step: Step,
    run: SceneRun,
    episode: Episode,
    error: str = "",
    *,
    is_unstored: bool = False,
) -> HttpResponse:
    turns = list(episode.turns.all())
    scaffold = Scaffold(**episode.scaffold) if episode.scaffold else None
    state = "stuck" if taking_turns.is_stuck(run, episode) else episode.state
    context: dict[str, Any] = {
        "scaffold": scaffold,
        "posts": posts_of(turns),
        "first_new": first_new_post(turns, scaffold) if scaffold else None,
        "state": state,
        "position": len(turns),
        "reactions": run.stage.taxonomy.reactions,
        "error": error,
        "is_unstored": is_unstored,
        "typed": request.POST.get("_message", ""),
    }
    study = participant.study.in_language(participant.language)
    response = render(request, "scenes/seat.html", step_context(study, step) | ways_out(participant, step) | context)
    if state == Episode.State.PLAYING:
        response["Refresh"] = str(REFRESH_SECONDS)
    return response
