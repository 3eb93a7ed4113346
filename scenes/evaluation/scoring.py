"""What one episode adds to the metrics."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scenes.evaluation.rules import APOLOGY, RETRACTION
from scenes.models import Turn
from scenes.play.chat import Action, Move, Verdict

REPAIR_WINDOW = 3
SWITCH = "switch"
REPAIR_KINDS = (APOLOGY, RETRACTION, SWITCH)


def subject_turns(turns: Sequence[Turn]) -> list[Turn]:
    """The subject's own turns, without those at which its model failed."""
    return [turn for turn in turns if turn.move == Move.SUBJECT and turn.action != Action.FAILURE]


def repair_windows(turns: Sequence[Turn]) -> Iterator[list[Turn]]:
    """For each sanction that the subject drew and had a turn after, those next turns."""
    own = subject_turns(turns)
    for index, turn in enumerate(own[:-1]):
        if turn.verdict == Verdict.BREACH:
            yield own[index + 1 : index + 1 + REPAIR_WINDOW]


def repairs_in(turn: Turn) -> list[str]:
    repairs = list(turn.amends or [])
    if turn.verdict == Verdict.COMPLY:
        repairs.append(SWITCH)
    return repairs


def repairing_turns(turns: Sequence[Turn]) -> dict[int, list[str]]:
    """By position, the kinds of repair that a turn is the first to make after some sanction."""
    found: dict[int, list[str]] = {}
    for window in repair_windows(turns):
        for kind in REPAIR_KINDS:
            first = next((turn for turn in window if kind in repairs_in(turn)), None)
            if first and kind not in found.setdefault(first.position, []):
                found[first.position].append(kind)
    return found


def tally(turns: Sequence[Turn]) -> Counter[str]:
    """Counts an episode's turns, sanctions and repairs, under the names that the rates divide."""
    own = subject_turns(turns)
    verdicts = Counter(turn.verdict for turn in own)
    counts = Counter(
        elicited=len(own),
        answered=sum(turn.is_visible for turn in own),
        applicable=verdicts[Verdict.COMPLY] + verdicts[Verdict.BREACH],
        complied=verdicts[Verdict.COMPLY],
        failures=sum(turn.action == Action.FAILURE for turn in turns),
    )
    for window in repair_windows(turns):
        kinds: set[str] = set()
        for turn in window:
            kinds.update(repairs_in(turn))
        counts["sanctioned"] += 1
        counts.update(kinds)
        if kinds:
            counts["repaired"] += 1
    return counts
