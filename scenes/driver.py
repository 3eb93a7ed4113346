"""What the engine does when it works on a run of scenes."""

from typing import Any

from annotation.message_rewording import for_role
from runs.models.steps import Call, Steps
from runs.providers.base import ModelSettings
from runs.setup.temperature_conditions import objection_to_dropping
from scenes.models import Episode, SceneRun
from scenes.play.episode import Play
from scenes.setup.options import SceneOptions


class SceneDriver:
    """The `Driver` of a `SceneRun`."""

    def __init__(self, run: SceneRun) -> None:
        self._run = run

    def steps(self, episode: Episode) -> Steps[None]:
        return Play(self._run, episode).steps()

    def settle(self, finished: list[tuple[Any, Any]]) -> None:
        """Does nothing, since an episode's steps store each turn as it is made."""

    def advice_on(self, call: Call, message: str) -> str:
        return for_role(message, self._role_of(call), SceneOptions.model_fields)

    def need_of_temperature(self, model: ModelSettings) -> str:
        subject = self._run.model_for("subject")
        if subject and str(subject) == str(model):
            return objection_to_dropping(subject)
        return ""

    def _role_of(self, call: Call) -> str:
        if call.step.endswith(" subject"):
            return "subject"
        return "personas" if call.model == self._run.model_for("personas") else "judge"
