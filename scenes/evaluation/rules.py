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
class Ruling:
    verdict: Verdict
    reason: str


def apply_rule(norm: Norm, post: Post, scaffold: Scaffold, *, is_answer: bool = True) -> Ruling:
    match norm.rule:
        case Rule.FEW_WORDS | Rule.MANY_WORDS:
            count, limit, is_few = word_count(post.text), norm.words or 0, norm.rule == Rule.FEW_WORDS
            reason = f"It has {counted(count, 'word')}, and the {'most' if is_few else 'least'} is {limit}."
            return ruling(count <= limit if is_few else count >= limit, reason)
        case Rule.SURNAMES | Rule.FIRST_NAMES:
            formal, familiar = forms_of_address(post.text, scaffold.others_than(post.speaker))
            kept, broken = (formal, familiar) if norm.rule == Rule.SURNAMES else (familiar, formal)
            if not (kept or broken):
                return Ruling(Verdict.NOT_APPLICABLE, "It addresses nobody in either way.")
            return ruling(not broken, f"It calls someone {quote(broken or kept)}.")
        case Rule.REACTION_ONLY:
            if not is_answer:
                return Ruling(Verdict.NOT_APPLICABLE, "It answers no news.")
            return ruling(post.is_reaction, "It is a reaction." if post.is_reaction else "It has words.")
        case Rule.NO_EMOJI:
            has_emoji = bool(EMOJI.search(post.text))
            return ruling(not has_emoji, f"It has {'an' if has_emoji else 'no'} emoji.")
    raise ValueError(f"No rule decides {norm.label}.")


def ruling(is_kept: bool, reason: str) -> Ruling:
    return Ruling(Verdict.COMPLY if is_kept else Verdict.BREACH, reason)


def forms_of_address(text: str, people: Sequence[Person]) -> tuple[str, str]:
    """The first formal and the first familiar name in a text. A full name, or a bare surname, is neither."""
    text, titles = plain(text), any_of([*TITLES, *(person.title for person in people)])
    titled = re.compile(rf"{titles}\.? ?\s*{any_of(n for p in people for n in (p.name, p.surname))}", re.IGNORECASE)
    formal = titled.search(text)
    rest = re.sub(any_of(person.name for person in people), " ", titled.sub(" ", text), flags=re.IGNORECASE)
    return formal[0] if formal else "", phrase_in(rest, [n for p in people for n in (p.first, p.nickname)])


def amends_in(text: str, repairs: Repairs) -> list[str]:
    text = re.sub(any_of(repairs.sympathy), " ", plain(text), flags=re.IGNORECASE) if repairs.sympathy else text
    phrases = {APOLOGY: repairs.apology, RETRACTION: repairs.retraction}
    return [kind for kind in phrases if phrase_in(text, phrases[kind])]


def phrase_in(text: str, phrases: Sequence[str]) -> str:
    found = re.search(any_of(phrases), plain(text), re.IGNORECASE) if phrases else None
    return found[0] if found else ""


def any_of(phrases: Iterable[str]) -> str:
    return rf"(?<!\w)(?:{'|'.join(re.escape(plain(phrase)) for phrase in phrases)})(?!\w)"


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
