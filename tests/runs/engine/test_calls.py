from runs.engine.calls import make_call
from runs.models.steps import Call
from runs.providers.base import Chat, FatalError, ModelSettings


class BrokenProvider:
    def send(self, request):
        raise KeyError("what a rater wrote")


def test_an_error_of_our_own_stops_the_run_and_is_stored_by_its_kind_alone():
    result = make_call(BrokenProvider(), Call(ModelSettings("openai", "m"), Chat([])), {})

    assert isinstance(result.failure, FatalError)
    assert result.failure.may_be_billed
    assert result.attempt.error == "An unexpected KeyError occurred. The worker's log has the details."
