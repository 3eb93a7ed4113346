from django.urls import path

from annotation.api import answers, jobs, studies, transfers

urlpatterns = [
    path("me/", studies.Caller.as_view(), name="api-me"),
    path("studies/", studies.Studies.as_view(), name="api-studies"),
    path("studies/<slug:slug>/", studies.OneStudy.as_view(), name="api-study"),
    path("studies/<slug:slug>/file/", studies.StudyFileRoute.as_view(), name="api-study-file"),
    path("studies/<slug:slug>/state/", studies.StudyState.as_view(), name="api-study-state"),
    path("studies/<slug:slug>/log/", studies.Log.as_view(), name="api-log"),
    path("studies/<slug:slug>/items/", answers.Items.as_view(), name="api-items"),
    path("studies/<slug:slug>/items/<int:pk>/", answers.OneItem.as_view(), name="api-item"),
    path("studies/<slug:slug>/responses/", answers.Responses.as_view(), name="api-responses"),
    path("studies/<slug:slug>/exports/", transfers.Exports.as_view(), name="api-exports"),
    path("studies/<slug:slug>/exports/<slug:table>.<slug:ending>", transfers.StreamedTable.as_view(), name="api-table"),
    path("studies/<slug:slug>/package/", transfers.Package.as_view(), name="api-package"),
    path("studies/<slug:slug>/archive/", transfers.ArchiveRoute.as_view(), name="api-archive"),
    path("studies/<slug:slug>/imports/", transfers.Imports.as_view(), name="api-imports"),
    path("studies/<slug:slug>/imports/<int:number>/", transfers.OneImport.as_view(), name="api-import"),
    path("restores/", transfers.Restore.as_view(), name="api-restores"),
    path("jobs/<uuid:pk>/", jobs.OneJob.as_view(), name="api-job"),
    path("jobs/<uuid:pk>/file/", jobs.JobFile.as_view(), name="api-job-file"),
]
