"""What the engine does when it works on a study's run."""

from annotation.message_rewording import for_role
from runs.models.steps import Call
from runs.prompting.asking import JUDGE_STEP
from runs.prompting.sampling import Sampler
from runs.providers.base import ModelSettings
from runs.setup.options import RunOptions
from runs.setup.temperature_conditions import objection_of_run


class RunDriver(Sampler):
    """The `Driver` of a `Run`. Its `steps` and `settle` are the sampler's."""

    def advice_on(self, call: Call, message: str) -> str:
        if call.step == JUDGE_STEP:
            return for_role(message, "judge", RunOptions.model_fields)
        return message

    def need_of_temperature(self, model: ModelSettings) -> str:
        is_under_test = str(model) == str(self._run.model)
        return objection_of_run(self._run) if is_under_test else ""  # a judge can do without
