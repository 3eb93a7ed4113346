from django.urls import path

from runs import views

urlpatterns = [
    path("console/studies/<slug:slug>/runs/<int:pk>/", views.run_page, name="run"),
    path("console/studies/<slug:slug>/calls/<int:pk>/", views.attempt_page, name="attempt"),
]
