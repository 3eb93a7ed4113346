"""What a report says about its ratings, beyond the ratings themselves."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from annotation.questions.instrument import Instrument
from annotation.questions.variables import Answers
from annotation.respondents.model_facts import ModelFacts
from annotation.respondents.ratings import Rating

ANOTHER_STUDY = "from another study"  # an origin, whose raters are not this study's population

# From a model's label, a question's key and some items' keys to its replies, by item key and sample number.
ReplyReader = Callable[[str, str, Collection[str]], Mapping[tuple[str, int], str]]


@dataclass(frozen=True)
class Metadata:
    """Who the raters were and how the models were run. A ratings file gives only `warnings`."""

    origin: str = ""  # of the raters, such as "recruited through Prolific"
    funnel: str = ""
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by source
    facts: Mapping[str, ModelFacts] = field(default_factory=dict)  # by source
    demographic_questions: Instrument = field(default_factory=lambda: Instrument([]))
    demographics: Mapping[str, Answers] = field(default_factory=dict)  # by rater
    excluded: Sequence[Rating] = ()  # of people who were excluded, and have not left
    item_texts: Callable[[list[str]], Mapping[str, str]] = lambda keys: {}
    runs: Sequence[str] = ()  # the labels of the models that are not excluded, whether or not they answered
    item_count: int = 0  # of the study, answered or not
    warnings: Sequence[str] = ()  # about the files that were read
    replies: ReplyReader = lambda label, question_key, item_keys: {}
