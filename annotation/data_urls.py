from django.urls import path

from annotation.data_views import exports

urlpatterns = [
    path("console/studies/<slug:slug>/data/", exports.data_home, name="data"),
    path("console/studies/<slug:slug>/export/<slug:table>.csv", exports.download_table, name="export"),
]
