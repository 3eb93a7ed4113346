from typing import Any

from django import forms
from django.http import QueryDict

from analysis.report.choices import Choices
from annotation.accounts.roles import Visitor, studies_of
from annotation.models import Respondent, Study
from annotation.respondents.queries import people


class ChoicesForm(forms.Form):
    """It offers only what applies: the study's own cohorts, and other studies that this user may see."""

    baseline = forms.ChoiceField(label="Compare everyone with", required=False)
    pool_cohorts = forms.BooleanField(label="Pool the cohorts", required=False)
    others = forms.ModelMultipleChoiceField(
        Study.objects.none(),
        to_field_name="slug",
        label="Add the people of another study",
        help_text="On the items whose ids match.",
        required=False,
    )

    def __init__(self, query: QueryDict, study: Study, user: Visitor) -> None:
        super().__init__(query, label_suffix="")
        included = people(study).filter(standing=Respondent.Standing.INCLUDED, has_left=False)
        cohorts = list(included.order_by("cohort").values_list("cohort", flat=True).distinct())
        fields: dict[str, Any] = self.fields
        fields["baseline"].choices = [("", "The study’s usual baseline"), *((name, name) for name in cohorts if name)]
        others = studies_of(user).exclude(pk=study.pk).filter(is_simulation=study.is_simulation)
        fields["others"].queryset = others.filter(items__key__in=study.items.values("key")).distinct().order_by("slug")
        self.offered = ["baseline", "pool_cohorts"] if len(cohorts) > 1 else []
        self.offered += ["others"] if fields["others"].queryset.exists() else []

    def choices(self) -> Choices:
        data = self.cleaned_data
        return Choices("" if data["pool_cohorts"] else data["baseline"], data["pool_cohorts"], list(data["others"]))
