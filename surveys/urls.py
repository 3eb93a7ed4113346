from django.urls import include, path

from surveys.views.console import adjudication, fieldwork, model_standing, panel, review_desk, translations
from surveys.views.panel import home, items
from surveys.views.rater import entry, images, preview, steps

study_patterns = [
    path("participants/", review_desk.participant_list, name="participants"),
    path("participants/<int:pk>/", review_desk.participant_page, name="participant"),
    path("participants/<int:pk>/erase/", review_desk.erase_participant, name="erase-participant"),
    path("adjudication/", adjudication.queue_page, name="adjudication"),
    path("adjudication/agreement/", adjudication.agreement_page, name="rater-agreement"),
    path("adjudication/<int:pk>/", adjudication.ruling_page, name="ruling"),
    path("adjudication/<int:pk>/next/", adjudication.next_in_queue, name="adjudication-next"),
    path("recruitment/panel/invite/", panel.invite_raters, name="panel-invite"),
    path("recruitment/panel/<int:pk>/revoke/", panel.revoke_rater, name="panel-revoke"),
    path("recruitment/panel/<int:pk>/renew/", panel.renew_rater_link, name="panel-renew"),
    path("fieldwork/", fieldwork.fieldwork_page, name="fieldwork"),
    path("fieldwork/plan/", fieldwork.plan_raters, name="plan-raters"),
    path("fieldwork/items/<int:pk>/retire/", fieldwork.retire_item, name="retire-item"),
    path("fieldwork/checks/", fieldwork.checks_page, name="checks"),
    path("fieldwork/translations/", translations.translations_page, name="translations"),
    path("fieldwork/translations/sheet/", translations.download_sheet, name="translation-sheet"),
    path("models/<int:pk>/standing/", model_standing.decide, name="model-standing"),
    path("preview/", preview.preview, name="preview"),
    path("questionnaire/", preview.questionnaire, name="questionnaire"),
]

panelist_patterns = [
    path("<slug:token>/", home.home, name="panel-home"),
    path("<slug:token>/about/", home.about_you, name="panel-about"),
    path("<slug:token>/withdraw/", home.withdrawal, name="panel-withdraw"),
    path("<int:number>/<slug:token>/", items.item_page, name="panel-item"),
    path("<int:number>/<slug:token>/image/", items.item_image, name="panel-image"),
]

urlpatterns = [
    path("s/<slug:slug>/panel/", include(panelist_patterns)),
    path("s/<slug:slug>/", entry.entry, name="entry"),
    # A rater's address always ends in their secret. With no number, it leads to wherever they are.
    path("s/<slug:slug>/<slug:token>/", steps.step, name="step"),
    path("s/<slug:slug>/<slug:token>/withdraw/", steps.withdrawal, name="withdraw"),
    path("s/<slug:slug>/<int:number>/<slug:token>/", steps.step, name="step"),
    path("s/<slug:slug>/<int:number>/<slug:token>/withdraw/", steps.withdrawal, name="withdraw"),
    path("s/<slug:slug>/<int:number>/<slug:token>/image/", images.step_image, name="step-image"),
    path("console/studies/<slug:slug>/", include(study_patterns)),
    path("", include("surveys.prolific.urls")),
]
