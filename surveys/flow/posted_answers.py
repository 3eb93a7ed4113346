"""What a posted page of questions means, and what is wrong with it."""

from collections.abc import Mapping, Sequence

from django.utils.datastructures import MultiValueDict

from annotation.questions.controls import PostedForm
from annotation.questions.instrument import Section, questions_in
from annotation.questions.variables import Answers


def read_posted(sections: Sequence[Section], piped: Mapping[str, str], posted: MultiValueDict[str, str]) -> PostedForm:
    """Has each of a page's questions read its answers and its errors out of a posted form.

    One that `show_if` hides has neither. What was sent for it is no error, since a radio button cannot be cleared.
    """
    form = PostedForm(dict(posted.lists()), piped)
    for question in questions_in(sections):
        if not question.show_if or question.is_shown(form.answers):
            question.read_form(form)
    return form


def as_form(sections: Sequence[Section], answers: Answers) -> MultiValueDict[str, str]:
    """The form that reads as these answers."""
    form: MultiValueDict[str, str] = MultiValueDict()
    for question in questions_in(sections):
        for name, values in question.form_values(answers).items():
            form.setlist(name, values)
    return form
