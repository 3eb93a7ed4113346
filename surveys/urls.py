from django.urls import include, path

from surveys.views.console import fieldwork, model_standing, review_desk, translations
from surveys.views.rater import entry, preview, steps

study_patterns = [
    path("participants/", review_desk.participant_list, name="participants"),
    path("participants/<int:pk>/", review_desk.participant_page, name="participant"),
    path("participants/<int:pk>/erase/", review_desk.erase_participant, name="erase-participant"),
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

urlpatterns = [
    path("s/<slug:slug>/", entry.entry, name="entry"),
    # A rater's address always ends in their secret. With no number, it leads to wherever they are.
    path("s/<slug:slug>/<slug:token>/", steps.step, name="step"),
    path("s/<slug:slug>/<slug:token>/withdraw/", steps.withdrawal, name="withdraw"),
    path("s/<slug:slug>/<int:number>/<slug:token>/", steps.step, name="step"),
    path("s/<slug:slug>/<int:number>/<slug:token>/withdraw/", steps.withdrawal, name="withdraw"),
    path("console/studies/<slug:slug>/", include(study_patterns)),
    path("", include("surveys.prolific.urls")),
]
