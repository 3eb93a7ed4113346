from django.urls import path

from annotation import views

urlpatterns = [
    path("console/", views.study_list, name="studies"),
    path("console/studies/<slug:slug>/", views.study_home, name="study"),
    path("console/studies/<slug:slug>/state/<slug:verb>/", views.change_state, name="study-state"),
    path("console/studies/<slug:slug>/export/<slug:table>.csv", views.download_table, name="export"),
]
