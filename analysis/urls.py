from django.urls import path

from analysis import views
from analysis.report.caching import CHARTS_FILE

REPORT = "console/studies/<slug:slug>/report/"
FILES = {"report-file": "report.html", "results-file": "results.csv", "charts-file": CHARTS_FILE}

urlpatterns = [path(REPORT, views.report_page, name="report")]
urlpatterns += [path(REPORT + file, views.download, {"name": file}, name=name) for name, file in FILES.items()]
