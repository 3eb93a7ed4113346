"""The routes of the console's Recruitment tab, and of Prolific's webhook."""

from django.urls import path

from surveys.views import prolific_webhook
from surveys.views.console import prolific, recruitment

TAB = "console/studies/<slug:slug>/recruitment/"

urlpatterns = [
    path(TAB, recruitment.recruitment_page, name="recruitment"),
    path(f"{TAB}payments/", recruitment.mark_payments, name="payments"),
    path(f"{TAB}to-pay/", recruitment.pay_list_page, name="pay-list"),
    path(f"{TAB}to-pay.csv", recruitment.pay_list_download, name="pay-list-download"),
    path(f"{TAB}bonuses/<int:number>/", prolific.bonus_list, name="bonus-list"),
    path(f"{TAB}prolific/<slug:name>/", prolific.action_page, name="prolific-action"),
    path("hooks/prolific/", prolific_webhook.webhook, name="prolific-webhook"),
]
