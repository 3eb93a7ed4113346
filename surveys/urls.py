from django.urls import include, path

from surveys.views import desk, entry, fieldwork, model_standing, preview, rater, translations

study_patterns = [
    path("participants/", desk.participant_list, name="participants"),
    path("participants/<int:pk>/", desk.participant_page, name="participant"),
    path("participants/<int:pk>/erase/", desk.erase_participant, name="erase-participant"),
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
    path("s/<slug:slug>/<slug:token>/", rater.step, name="step"),
    path("s/<slug:slug>/<slug:token>/withdraw/", rater.withdrawal, name="withdraw"),
    path("s/<slug:slug>/<int:number>/<slug:token>/", rater.step, name="step"),
    path("s/<slug:slug>/<int:number>/<slug:token>/withdraw/", rater.withdrawal, name="withdraw"),
    path("console/studies/<slug:slug>/", include(study_patterns)),
    path("", include("surveys.prolific.urls")),
]
