"""A page of questions as a plain HTML form."""

from collections.abc import Mapping, Sequence

from django.utils.datastructures import MultiValueDict

from annotation.questions.controls import Control, PageControls
from annotation.questions.instrument import Section
from annotation.questions.placeholders import fill
from surveys.flow.blocks import controls_of
from surveys.flow.posted_answers import read_posted


class PageForm:
    """A page's controls by section. With `posted`, it has that form's answers, errors and all that was entered."""

    def __init__(
        self,
        sections: Sequence[Section],
        piped: Mapping[str, str],
        posted: MultiValueDict[str, str] | None = None,
        *,
        is_saved: bool = False,
    ) -> None:
        form = read_posted(sections, piped, posted or MultiValueDict())
        shown_errors = {} if posted is None or is_saved else form.errors
        self.answers = form.answers
        self._controls = PageControls(form.given, piped, shown_errors)
        self.sections: list[tuple[str, list[Control]]] = []
        for section in sections:
            asked = [question for question in section.questions if not is_saved or question.is_shown(self.answers)]
            if asked:
                self.sections.append((fill(section.title, piped), controls_of(asked, self._controls)))

    @property
    def errors(self) -> list[Control]:
        return [control for control in self._controls.added if control.error]
