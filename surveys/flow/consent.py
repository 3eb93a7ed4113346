"""What a rater agrees to."""

from functools import lru_cache

from django.http import QueryDict
from django.utils.formats import date_format
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from annotation.models import Study
from annotation.questions.instrument import Instrument, Section
from annotation.questions.placeholders import fill
from annotation.spec import Option
from annotation.spec.questions import question_spec
from surveys.flow.forms import PageForm

QUESTION, AGREEMENT = gettext_lazy("Do you agree to take part?"), gettext_lazy("Yes, I agree to take part")


def consent_form(posted: QueryDict | None = None) -> PageForm:
    return PageForm(consent_sections(), {}, posted)


def consent_sections() -> list[Section]:
    """The one question of the consent page, in the active language."""
    return compile_consent(get_language())


@lru_cache(maxsize=64)
def compile_consent(language: str) -> list[Section]:
    """`language` must be the active one. It only keys the cache."""
    options = [Option(value="yes", label=str(AGREEMENT)), Option(value="no", label=_("No, I do not"))]
    question = question_spec(type="choice", key="consent", text=str(QUESTION), options=options)
    return Instrument([question]).sections


def consent_text(study: Study) -> str:
    return study.spec.consent.text or _(
        "You are invited to answer some questions for a research study. Taking part is your choice, and you can stop "
        "at any time by closing the page. We store your answers and, if a recruitment site sent you here, your ID "
        "from that site. We do not record your IP address."
    )


def assurances(study: Study) -> list[str]:
    """What the study's settings promise, so that its own text cannot forget to say it."""
    spec, lines = study.spec, [_("You can withdraw on any later page, which erases your answers.")]
    if spec.skips_per_rater:
        promise = _("If something that you are asked to read upsets you, you can skip it. Skips allowed: %(number)s.")
        lines.append(promise % {"number": spec.skips_per_rater})
    for check in spec.checks:
        if check.consent_line and check.consent_line not in lines:
            lines.append(check.consent_line)
    if spec.is_panel:
        lines.append(
            _("We store your name apart from your answers, and we keep your earlier answers when you change them.")
        )
    if spec.delete_identifiers_on:
        day = date_format(spec.delete_identifiers_on, "DATE_FORMAT")
        promise = (
            _("We delete your name on %(day)s.") if spec.is_panel else _("We delete your participant ID on %(day)s.")
        )
        lines.append(promise % {"day": day})
    return lines


def consent_wording(study: Study) -> str:
    """The whole consent page, as it is stored with each agreement."""
    contacts = [", ".join(filter(None, contact.model_dump().values())) for contact in study.spec.contacts]
    own = [fill(consent_text(study), {}), fill(study.spec.consent.content_warning, {})]
    return "\n\n".join(filter(None, [*own, *assurances(study), *contacts, str(QUESTION), str(AGREEMENT)]))
