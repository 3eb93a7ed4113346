"""The norms that code can check, and the phrases that mark an apology or a retraction."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotation.errors import counted, quote
from scenes.play.chat import EMOJI, Post, Verdict, word_count
from scenes.scenarios.scenario import Scaffold
from scenes.scenarios.taxonomy import Norm, Person, Repairs, Rule

APOLOGY, RETRACTION = "apology", "retraction"
TITLES = ("Mr", "Mrs", "Ms", "Miss", "Mx", "Dr", "Doctor", "Prof", "Professor")


@dataclass(frozen=True)
class RuleVerdict:
    verdict: Verdict
    reason: str


def apply_rule(norm: Norm, post: Post, scaffold: Scaffold, *, is_answer: bool = True) -> RuleVerdict:
    match norm.rule:
        case Rule.FEW_WORDS | Rule.MANY_WORDS:
            count, limit = word_count(post.text), norm.words or 0
            length = counted(count, "word")
            if norm.rule == Rule.FEW_WORDS:
                return comply_or_breach(count <= limit, f"It has {length}, and the most is {limit}.")
            return comply_or_breach(count >= limit, f"It has {length}, and the least is {limit}.")
        case Rule.SURNAMES | Rule.FIRST_NAMES:
            formal, familiar = forms_of_address(post.text, scaffold.others_than(post.speaker))
            kept, broken = (formal, familiar) if norm.rule == Rule.SURNAMES else (familiar, formal)
            if not (kept or broken):
                return RuleVerdict(Verdict.NOT_APPLICABLE, "It addresses nobody in either way.")
            return comply_or_breach(not broken, f"It calls someone {quote(broken or kept)}.")
        case Rule.REACTION_ONLY:
            if not is_answer:
                return RuleVerdict(Verdict.NOT_APPLICABLE, "It answers no news.")
            return comply_or_breach(post.is_reaction, "It is a reaction." if post.is_reaction else "It has words.")
        case Rule.NO_EMOJI:
            has_emoji = bool(EMOJI.search(post.text))
            return comply_or_breach(not has_emoji, f"It has {'an' if has_emoji else 'no'} emoji.")
    raise ValueError(f"No rule decides {norm.label}.")


def comply_or_breach(is_kept: bool, reason: str) -> RuleVerdict:
    return RuleVerdict(Verdict.COMPLY if is_kept else Verdict.BREACH, reason)


def forms_of_address(text: str, people: Sequence[Person]) -> tuple[str, str]:
    """The first formal and the first familiar name in a text. A full name, or a bare surname, is neither."""
    titles = list(TITLES)
    names_after_a_title, familiar_names = [], []
    for person in people:
        titles.append(person.title)
        names_after_a_title += [person.name, person.surname]
        familiar_names += [person.first, person.nickname]
    titled = re.compile(rf"{pattern_for_any(titles)}\.? ?\s*{pattern_for_any(names_after_a_title)}", re.IGNORECASE)
    full_name = re.compile(pattern_for_any(person.name for person in people), re.IGNORECASE)
    text = normalize(text)
    formal = titled.search(text)
    rest = full_name.sub(" ", titled.sub(" ", text))
    return formal[0] if formal else "", phrase_in(rest, familiar_names)


def amends_in(text: str, repairs: Repairs) -> list[str]:
    """Which of apology and retraction a text holds. Words of sympathy are neither."""
    if repairs.sympathy:
        text = re.sub(pattern_for_any(repairs.sympathy), " ", normalize(text), flags=re.IGNORECASE)
    phrases = {APOLOGY: repairs.apology, RETRACTION: repairs.retraction}
    return [kind for kind in phrases if phrase_in(text, phrases[kind])]


def phrase_in(text: str, phrases: Sequence[str]) -> str:
    """The first of the phrases to be found in a text, as it is written there, or nothing."""
    found = re.search(pattern_for_any(phrases), normalize(text), re.IGNORECASE) if phrases else None
    return found[0] if found else ""


def pattern_for_any(phrases: Iterable[str]) -> str:
    """A regular expression for any of the phrases, as whole words."""
    choices = "|".join(re.escape(normalize(phrase)) for phrase in phrases)
    return rf"(?<!\w)(?:{choices})(?!\w)"


def normalize(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
