from typing import Any

from django import template

from annotation.models import Study
from annotation.workers import is_worker_alive
from runs.progress import progress_by_run

register = template.Library()


@register.inclusion_tag("console/panels/runs.html")
def runs_panel(study: Study) -> dict[str, Any]:
    runs = progress_by_run(study)
    return {
        "study": study,
        "runs": runs,
        "others": study.respondents.filter(kind="model", run=None).order_by("pk"),
        "needs_worker": any(run.state == "unfinished" for run in runs) and not is_worker_alive(),
    }
