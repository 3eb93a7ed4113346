from django.urls import include, path

from annotation.views.data import exports, imports, studies

study_patterns = [
    path("data/", exports.data_home, name="data"),
    path("export/<slug:table>.csv", exports.download_table, name="export"),
    path("export/<slug:table>.jsonl", exports.download_table, {"format": "jsonl"}, name="export-jsonl"),
    path("data/export/", exports.start_export, name="export-file"),
    path("data/identifiers/", exports.start_identified_export, name="export-identifiers"),
    path("data/package/", exports.start_package, name="package"),
    path("data/archive/", exports.start_archive, name="archive"),
    path("data/import/", imports.upload_ratings, name="import"),
    path("data/import/<uuid:pk>/", imports.import_preview, name="import-preview"),
    path("data/imports/<int:number>/undo/", imports.undo, name="import-undo"),
]

urlpatterns = [
    path("console/studies/<slug:slug>/", include(study_patterns)),
    path("console/restore/", studies.restore, name="restore"),
    path("console/import-release/", studies.upload_release, name="import-release"),
    path("console/import-release/<uuid:pk>/", studies.release_preview, name="release-preview"),
]
