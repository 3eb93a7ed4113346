from django.urls import path

from surveys.views import console, rater

urlpatterns = [
    path("s/<slug:slug>/", rater.entry, name="entry"),
    path("s/<slug:slug>/<slug:token>/", rater.step, name="step"),
    path("console/studies/<slug:slug>/participants/", console.participant_list, name="participants"),
    path("console/studies/<slug:slug>/participants/<int:pk>/", console.participant_page, name="participant"),
]
