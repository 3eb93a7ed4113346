from django.urls import path

from scenes import views

SCENES = "console/scenes/"

urlpatterns = [
    path(SCENES, views.runs_page, name="scenes"),
    path(f"{SCENES}new/", views.new_page, {"is_seat": False}, name="scene-new"),
    path(f"{SCENES}new-seat/", views.new_page, {"is_seat": True}, name="scene-new-seat"),
    path(f"{SCENES}<int:pk>/", views.run_page, name="scene-run"),
    path(f"{SCENES}<int:pk>/progress/", views.run_progress, name="scene-progress"),
    path(f"{SCENES}<int:pk>/report/", views.report_page, name="scene-report"),
    path(f"{SCENES}<int:pk>/episodes.jsonl", views.episodes_file, name="scene-episodes-file"),
    path(f"{SCENES}<int:pk>/pause/", views.pause, name="scene-pause"),
    path(f"{SCENES}<int:pk>/resume/", views.resume, name="scene-resume"),
    path(f"{SCENES}<int:pk>/audit/", views.audit, name="scene-audit"),
    path(f"{SCENES}episodes/<int:pk>/", views.episode_page, name="scene-episode"),
]
