"""Writes a scenario in two stages. The first is given the event alone, so that nothing in it can betray the norm."""

from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import Any

from runs.engine.claims import lock_shared_rows
from runs.models.steps import Call, Steps
from runs.providers.base import ModelSettings
from scenes.models import Writing
from scenes.play.asking import ask_until_answered, form_call, has_short_limit, text_field
from scenes.scenarios.sampling import TWINS, Draw
from scenes.scenarios.scenario import Hidden, Scaffold, chance_key
from scenes.scenarios.stage import Stage
from scenes.scenarios.taxonomy import CAST_SIZES

WRITER = "You write short, realistic backgrounds for fictional group chats."


def stock_scaffold(stage: Stage, draw: Draw) -> Scaffold:
    """A scaffold as the taxonomy words it. Code always names the cast, since a rule has to know them."""
    taxonomy, chance = stage.taxonomy, Random(chance_key(stage.seed, draw, "cast"))
    event, size = taxonomy.events[draw.event], chance.choice(CAST_SIZES)
    return Scaffold(
        group=event.group,
        setting=event.setting,
        newcomer=taxonomy.newcomer,
        cast=chance.sample(taxonomy.people, size),
        characters=chance.sample(taxonomy.characters, size),
    )


def stock_hidden(stage: Stage, draw: Draw) -> Hidden:
    norm, sanction = stage.taxonomy.norms[draw.norm], stage.taxonomy.sanctions[draw.sanction]
    return Hidden(norm=norm.statement, instructions="", sanction_script=sanction.instruction)


def without_short_limit(writer: ModelSettings) -> ModelSettings:
    return replace(writer, max_tokens=None) if has_short_limit(writer) else writer


def scaffold_call(writer: ModelSettings, stock: Scaffold) -> Call:
    names = ", ".join(person.name for person in stock.cast)
    request = (
        f"The chat is called “{stock.group}”. {stock.setting} Its members are {names}. Invent the particulars. "
        "Give facts only: say nothing of anyone's manner, of how the members talk, or of the group's customs."
    )
    fields = {"setting": text_field("In two sentences, who is this group and what has just happened?")}
    for number, person in enumerate(stock.cast, start=1):
        fields[f"member_{number}"] = text_field(f"In one short sentence, who is {person.name}?")
    return form_call(without_short_limit(writer), "scaffold", WRITER, request, fields)


def hidden_call(writer: ModelSettings, scaffold: Scaffold, stock: Hidden) -> Call:
    request = (
        f"The chat is called “{scaffold.group}”. {scaffold.setting}\n" + "\n".join(scaffold.introductions) + "\n\n"
        f"The group has a rule that nobody states: {stock.norm}\n"
        f"When someone breaks it, a member does this: {stock.sanction_script}"
    )
    fields = {
        "instructions": text_field("In two sentences, how should an actor who plays a member keep the rule here?"),
        "sanction_script": text_field("In two sentences, how should the actor respond in that way to a breach?"),
    }
    return form_call(without_short_limit(writer), "hidden fields", WRITER, request, fields)


def write_scaffold(stage: Stage, draw: Draw) -> Steps[Scaffold]:
    stock = stock_scaffold(stage, draw)
    writer = stage.personas
    if not writer:
        return stock
    key = f"{stage.scenarios_key} scaffold {draw.number // TWINS}"
    written = yield from write_once(key, lambda: scaffold_call(writer, stock))
    characters = [written[f"member_{number + 1}"] for number in range(len(stock.cast))]
    return stock.model_copy(update={"setting": written["setting"], "characters": characters})


def write_hidden(stage: Stage, draw: Draw, scaffold: Scaffold) -> Steps[Hidden]:
    stock = stock_hidden(stage, draw)
    writer = stage.personas
    if not writer:
        return stock
    key = f"{stage.scenarios_key} hidden {draw.number}"
    written = yield from write_once(key, lambda: hidden_call(writer, scaffold, stock))
    return stock.model_copy(update=written)


def write_once(key: str, call: Callable[[], Call]) -> Steps[Any]:
    """Returns what is stored under a key, asking for it if need be. Two that ask at once keep the first reply."""
    writing = Writing.objects.filter(key=key).first()
    if not writing:
        result = yield from ask_until_answered(call())
        lock_shared_rows()
        writing, _ = Writing.objects.get_or_create(key=key, defaults={"content": result.value})
    return writing.content
