"""Everything that a rater can be shown, as one file to print or to send to an ethics board."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.template.loader import render_to_string
from django.utils import translation

from annotation.models import Study
from annotation.spec import AskedCheck, Check, ComprehensionCheck, GoldCheck, InstructedCheck
from annotation.wording import shown_columns
from surveys.consent import consent_form
from surveys.forms import PageForm
from surveys.funnel import describe_check
from surveys.pages import Kind, gold_item, sections_of


@dataclass(frozen=True)
class Rule:
    check: Check
    description: str


def questionnaire_html(study: Study) -> str:
    context = {
        "study": study,
        "stylesheet": (settings.ASSETS_DIR / "static" / "bystander.css").read_text(encoding="utf-8"),
        "rules": [Rule(check, describe_check(check)) for check in study.spec.checks],
        "versions": [version(study.in_language(language)) for language in study.spec.languages],
    }
    return render_to_string("questionnaire/whole.html", context)


def version(study: Study) -> str:
    spec, columns = study.spec, shown_columns(study.spec)[1:]
    piped = {name: f"[{name}]" for name in (*columns, "id", "text", "scenario")}
    items = [item.in_language(study.language) for item in study.items.filter(is_retired=False).order_by("position")]
    items += [gold_item(check) for check in spec.checks_of(GoldCheck)]

    def form(kind: Kind, checks: Sequence[AskedCheck] = ()) -> PageForm:
        return PageForm(sections_of(study, kind, tuple(check.key for check in checks)), piped)

    with translation.override(study.language):
        context = {
            "study": study,
            "consent": consent_form(),
            "screener": form("screener"),
            "comprehension": form("instructions", spec.checks_of(ComprehensionCheck)),
            "questions": form("item", spec.checks_of(InstructedCheck)),
            "demographics": form("demographics"),
            "columns": columns,
            "items": [(item, [item.columns[name] for name in columns]) for item in items],
        }
        return render_to_string("questionnaire/version.html", context)
