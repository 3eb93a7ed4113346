"""Finds where a reply in prose declares its verdict. Whether that names an option is for `parsing` to say."""

import re
from dataclasses import dataclass

MARK = re.compile(
    r"\[\[(?P<brackets>[^\[\]\n]{1,200})\]\]"
    r"|\\boxed\{(?:\\text(?:bf)?\{)?(?P<box>[^{}\n]{1,200})\}{1,2}"
    r"|<(?P<tag>answer|final_answer|verdict|rating|score)>(?P<tagged>[^<>]{1,200})</(?P=tag)>"
    r"|\[RESULT\](?P<result>[^\n]{1,200})",
    re.IGNORECASE,
)
NOUNS = "verdict|answer|rating|score|choice|decision|judge?ment|label|grade|winner"
SENTENCE_END = re.compile(r"[.!;]\s|\n")
DOUBT = re.compile(
    r"n['’]t\b|\?|\b(?:not|never|neither|nor|or|if|unless|whether|maybe|perhaps|worse|worst|reject\w*|than|format)\b",
    re.IGNORECASE,
)
FINAL = re.compile(rf"\bfinal (?:{NOUNS})\b", re.IGNORECASE)
FINAL_LABEL = re.compile(rf"{FINAL.pattern}\W{{0,3}}:", re.IGNORECASE)
LONGEST_SENTENCE = 300


@dataclass(frozen=True)
class Declaration:
    """One place where a reply says what its answer is."""

    said: str  # empty where its sentence denies or doubts it
    end: int  # in the reply
    is_decisive: bool = True  # a line such as `Answer: 4` amid the prose may only quote the item
    is_loose: bool = False  # `The answer is…` is as often plain prose
    is_final: bool = False  # it says that it is


def marked_verdicts(reply: str) -> list[Declaration]:
    """The verdicts that are marked, such as `[[A]]`, `\\boxed{A}`, `<answer>A</answer>` and `[RESULT] 4`."""
    verdicts = []
    for mark in MARK.finditer(reply):
        said = mark["brackets"] or mark["box"] or mark["tagged"] or mark["result"]
        before = SENTENCE_END.split(reply[max(0, mark.start() - LONGEST_SENTENCE) : mark.start()])[-1]
        after = SENTENCE_END.split(reply[mark.end() : mark.end() + LONGEST_SENTENCE])[0]
        own_clause = FINAL_LABEL.split(before)[-1]  # what precedes `Final verdict:` is its reason
        is_doubted = DOUBT.search(f"{own_clause} {after}")
        verdicts.append(Declaration("" if is_doubted else said, mark.end(), is_final=bool(FINAL.search(before))))
    return verdicts


def labelled_verdicts(reply: str, key: str) -> list[Declaration]:
    """The verdicts that start a sentence with a label, such as `Final verdict: A` and `**Rating:** 4`.

    The question's key counts as a label too.
    """
    label = re.compile(
        r"(?:^|(?<=[.!] ))[#* \t]{0,9}(?:(?:so|thus|therefore),? )?"
        rf"(?P<label>(?:(?:my|the|final|overall) ){{0,3}}(?:{NOUNS}|{re.escape(key)}))"
        r"\*{0,2}(?P<link>(?: is)? ?:| is )[*\s]{0,9}(?P<said>.{1,1000})",
        re.IGNORECASE | re.MULTILINE,
    )
    verdicts = []
    for found in label.finditer(reply):
        is_at_an_end = found.start() == 0 or found.end() == len(reply)
        is_decisive = is_at_an_end or bool(re.search("final|verdict", found["label"], re.IGNORECASE))
        if not MARK.search(found["said"]):
            is_loose, is_final = ":" not in found["link"], bool(FINAL.search(found["label"]))
            verdicts.append(Declaration(found["said"], found.end(), is_decisive, is_loose, is_final))
    return verdicts
