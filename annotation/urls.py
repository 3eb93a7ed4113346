from django.urls import path

from annotation import job_views, views

urlpatterns = [
    path("console/", views.study_list, name="studies"),
    path("console/studies/<slug:slug>/", views.study_home, name="study"),
    path("console/studies/<slug:slug>/state/<slug:verb>/", views.change_state, name="study-state"),
    path("console/studies/<slug:slug>/export/<slug:table>.csv", views.download_table, name="export"),
    path("console/jobs/<uuid:pk>/", job_views.job_page, name="job"),
    path("console/jobs/<uuid:pk>/progress/", job_views.job_progress, name="job-progress"),
    path("console/jobs/<uuid:pk>/file/", job_views.job_file, name="job-file"),
    path("console/jobs/<uuid:pk>/again/", job_views.job_again, name="job-again"),
]
