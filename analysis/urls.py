from django.urls import path

from analysis import views

urlpatterns = [
    path("console/studies/<slug:slug>/report/", views.report_page, name="report"),
    path("console/studies/<slug:slug>/report/report.html", views.download_report, name="report-file"),
    path("console/studies/<slug:slug>/report/results.csv", views.download_results, name="results-file"),
]
